"""The stored pause. Enqueueing and expiry carry on under it."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import text
from sqlalchemy.orm import Session

from pushadmin.errors import InvalidInput

LONGEST_REASON = 300

PAUSE = text("""
    INSERT INTO pushadmin.pause (reason, paused_by) VALUES (:reason, :paused_by)
    ON CONFLICT DO NOTHING RETURNING true
""")
RESUME = text("DELETE FROM pushadmin.pause RETURNING true")
CURRENT = text("SELECT reason, paused_by, paused_at FROM pushadmin.pause")


class Pause(NamedTuple):
    reason: str
    paused_by: str
    paused_at: datetime


def pause(session: Session, *, reason: str, paused_by: str) -> bool:
    """False if delivery was paused already; that pause stands."""
    if len(reason) > LONGEST_REASON or "\0" in reason:
        raise InvalidInput(f"The reason must be text of at most {LONGEST_REASON} characters.", field="reason")
    return bool(session.scalar(PAUSE, {"reason": reason, "paused_by": paused_by}))


def resume(session: Session) -> bool:
    return bool(session.scalar(RESUME))


def current(session: Session) -> Pause | None:
    row = session.execute(CURRENT).first()
    return Pause(*row) if row else None
