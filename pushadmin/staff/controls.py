"""What an admin can do to delivery as a whole. Each returns whether it changed anything."""

from sqlalchemy.orm import Session

from pushadmin.queue import pause
from pushadmin.staff import audit


def pause_delivery(session: Session, *, actor: str, reason: str = "") -> bool:
    if changed := pause.pause(session, reason=reason.strip(), paused_by=actor):
        audit.record(session, actor, "delivery.pause", reason=reason.strip())
    return changed


def resume_delivery(session: Session, *, actor: str) -> bool:
    if changed := pause.resume(session):
        audit.record(session, actor, "delivery.resume")
    return changed
