"""Messages to everyone: all who have an active device of the app."""

from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import func, select, text
from sqlalchemy.orm import Session

from pushadmin.queue import fan_out, messages
from pushadmin.queue.messages import DEFAULT_LIFETIME, NewMessage
from pushadmin.queue.terms import Kind, Lane

FAN_OUT_STEP = 5000

COUNT = text("""
    SELECT count(*), count(*) FILTER (WHERE opted_out),
           count(*) FILTER (WHERE NOT opted_out AND (
               :category = ANY(muted)
               OR (SELECT opt_in FROM pushadmin.category WHERE name = :category)
                  AND :category <> ALL(subscribed)
           ))
    FROM pushadmin.recipient r
    WHERE EXISTS (
        SELECT FROM pushadmin.device
        WHERE recipient_id = r.id AND app = :app AND disabled_at IS NULL AND NOT for_tests
    )
""")
# In id order, which keeps both these inserts and the drain's reads on neighbouring pages.
PAGE = text("""
    SELECT DISTINCT recipient_id FROM pushadmin.device
    WHERE recipient_id > :after AND app = :app AND disabled_at IS NULL AND NOT for_tests
    ORDER BY recipient_id LIMIT :limit
""")


class Audience(NamedTuple):
    total: int
    opted_out: int
    muted: int

    @property
    def reachable(self) -> int:
        return self.total - self.opted_out - self.muted


def count(session: Session, app: str, category: str) -> Audience:
    return Audience(*session.execute(COUNT, {"app": app, "category": category}).one())


def enqueue(session: Session, message: NewMessage) -> tuple[int, bool]:
    """Only notes the work: workers do the fan-out. Returns the message's id, and whether it is new."""
    if message.expires_at is None:
        # Fixed now, or a worker that starts next week would give the message a fresh lifetime.
        send_at = message.send_at or session.execute(select(func.now())).scalar_one()
        message = replace(message, expires_at=send_at + (message.lifetime or DEFAULT_LIFETIME))
    message_id, created = messages.create(session, message, kind=Kind.MARKETING, lane=Lane.BULK)
    fan_out.begin(session, message_id, expected=count(session, message.app, message.category).total)
    return message_id, created


def fan_out_step(session: Session, message_id: int, *, size: int = FAN_OUT_STEP) -> bool:
    """Adds the next people and moves the position past them, together. Returns whether more remain."""
    position = fan_out.claim(session, message_id)
    if position is None:
        return False
    page = {"app": position.app, "after": position.after_recipient_id, "limit": size}
    recipients = [] if position.cancelled else list(session.scalars(PAGE, page))
    messages.add_recipients(session, message_id, recipients)
    if len(recipients) < size:
        fan_out.finish(session, message_id)
        return False
    fan_out.advance(session, message_id, after=recipients[-1])
    return True
