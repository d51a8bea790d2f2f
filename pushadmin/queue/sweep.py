"""Ending the deliveries that no drain will come to, in bounded steps. Each returns whether it did any."""

from collections.abc import Callable

from sqlalchemy import text
from sqlalchemy.orm import Session

from pushadmin.queue import claim, settle
from pushadmin.queue.claim import Claimed
from pushadmin.queue.terms import Cause, Result

CANCELLED = text("""
    SELECT id FROM pushadmin.message
    WHERE id = ANY(ARRAY(SELECT message_id FROM pushadmin.open_message WHERE due_at <= now()))
      AND cancelled_at IS NOT NULL
""")
# An entry commits with the deliveries it announces, so one snapshot sees both or neither. The look starts
# from the latest due time, where the live rows are.
CLOSE = text("""
    DELETE FROM pushadmin.open_message WHERE id = ANY(ARRAY(
        SELECT id FROM pushadmin.open_message o
        WHERE due_at <= now() AND (
            SELECT true FROM pushadmin.delivery WHERE message_id = o.message_id ORDER BY due_at DESC LIMIT 1
        ) IS NULL
        LIMIT 5000 FOR UPDATE SKIP LOCKED
    )) RETURNING true
""")


def end_expired(session: Session) -> bool:
    """Expiry is absolute: it also reaches what is paused, parked, or has no provider."""
    return _end(session, claim.expired(session), settle.expire)


def end_cancelled(session: Session) -> bool:
    return any(
        _end(session, claim.of_message(session, message_id), cancel)
        for message_id in session.scalars(CANCELLED).all()
    )


def close_drained_messages(session: Session) -> bool:
    return bool(session.scalar(CLOSE))


def cancel(delivery: Claimed) -> settle.Step:
    return settle.end(delivery, Result.CANCELLED, Cause.MESSAGE_CANCELLED)


def _end(session: Session, claimed: list[Claimed], ending: Callable[[Claimed], settle.Step]) -> bool:
    settle.settle(session, [ending(one) if one.recipient_free else settle.put_off(one) for one in claimed])
    return any(one.recipient_free for one in claimed)
