"""Recording what became of claimed deliveries: outcomes, tallies and the rows themselves, all at once."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import text
from sqlalchemy.orm import Session

from pushadmin.queue.claim import Claimed
from pushadmin.queue.gates import Pile
from pushadmin.queue.terms import Cause, Result

BUSY_RECIPIENTS = text("""
    SELECT id FROM json_array_elements_text(:recipient_ids) AS id
    WHERE NOT pg_try_advisory_xact_lock_shared(pushadmin._recipient_lock(id))
""")

# The lease is in each WHERE, and all else hangs on what those return: a worker that stalled and lost its
# lease writes nothing, and neither does a repeat of a settle whose commit went unanswered.
SETTLE = text("""
    WITH step AS (
        SELECT * FROM jsonb_to_recordset(:steps) AS s (
            id bigint, lease_id uuid, outcomes jsonb,
            event text, reason text, provider text, platform text,
            attempted boolean, delay float8, parked_for text, devices_done text[],
            accepted_by text, accepted_on text
        )
    ), ended AS (
        DELETE FROM pushadmin.delivery d USING step s
        WHERE d.id = ANY(CAST(:ended_ids AS bigint[])) AND d.id = s.id AND d.lease_id = s.lease_id
        RETURNING d.id, d.message_id, d.recipient_id, s.outcomes, s.event, s.reason, s.provider, s.platform
    ), kept AS (
        UPDATE pushadmin.delivery d
        SET lease_id = NULL,
            due_at = CASE WHEN s.parked_for IS NULL THEN now() + make_interval(secs => s.delay)
                          ELSE 'infinity' END,
            parked_for = s.parked_for,
            parked_at = CASE WHEN s.parked_for IS NOT NULL THEN now() END,
            attempts = d.attempts + s.attempted::int,
            recoveries = CASE WHEN s.attempted THEN 0 ELSE d.recoveries END,
            devices_done = s.devices_done,
            accepted_by = s.accepted_by,
            accepted_on = s.accepted_on,
            waits_for = coalesce(s.reason, d.waits_for)
        FROM step s
        WHERE d.id = ANY(CAST(:kept_ids AS bigint[])) AND d.id = s.id AND d.lease_id = s.lease_id
        RETURNING d.id, d.message_id, d.recipient_id, s.outcomes, s.event, s.reason, s.provider, s.platform
    ), settled AS (
        SELECT * FROM ended UNION ALL SELECT * FROM kept
    ), recorded AS (
        INSERT INTO pushadmin.outcome (
            message_id, recipient_id, result, reason, fingerprint, provider, platform,
            provider_message_id, changes
        )
        SELECT message_id, recipient_id, o ->> 0, o ->> 1, o ->> 2, o ->> 3, o ->> 4, o ->> 5, o ->> 6
        FROM settled, jsonb_array_elements(outcomes) AS o
    ), tallied AS (
        INSERT INTO pushadmin.tally (message_id, event, reason, provider, platform, people)
        SELECT message_id, event, reason, coalesce(provider, ''), coalesce(platform, ''), count(*)
        FROM settled WHERE event IS NOT NULL GROUP BY 1, 2, 3, 4, 5
    )
    SELECT json_agg(id) FROM settled
""")


class Outcome(NamedTuple):
    result: str
    reason: str
    fingerprint: str | None = None
    provider: str | None = None
    platform: str | None = None
    provider_message_id: str | None = None
    changes: str | None = None


# How a delivery counts that ends with no outcome, as it must for a person who has been deleted.
ERASED = Outcome(Result.CANCELLED, Cause.RECIPIENT_DELETED)


@dataclass(slots=True)
class Wait:
    """What a delivery that has not ended does next. The default hands it back, due at once."""

    reason: str | None = None
    seconds: float = 0
    attempted: bool = False
    provider: str | None = None
    pile: Pile | None = None  # where it is parked, out of the way of every other claim


@dataclass(slots=True)
class Step:
    delivery: Claimed
    outcomes: Sequence[Outcome] = ()
    wait: Wait | None = None  # None ends the delivery

    @property
    def acceptance(self) -> Outcome | None:
        """The first device that was accepted, now or at an earlier attempt."""
        if self.delivery.accepted_by:
            accepted = Result.ACCEPTED
            return Outcome(accepted, accepted, None, self.delivery.accepted_by, self.delivery.accepted_on)
        return next((outcome for outcome in self.outcomes if outcome.result == Result.ACCEPTED), None)

    @property
    def ending(self) -> Outcome:
        """What the person counts as."""
        return self.acceptance or (self.outcomes[-1] if self.outcomes else ERASED)


def end(delivery: Claimed, result: Result, reason: str) -> Step:
    return Step(delivery, [Outcome(result, reason)])


def expire(delivery: Claimed) -> Step:
    return end(delivery, Result.EXPIRED, delivery.waits_for or Cause.NOT_REACHED)


def put_off(delivery: Claimed, seconds: float = 0) -> Step:
    return Step(delivery, wait=Wait(seconds=seconds))


def busy_recipients(session: Session, recipient_ids: Iterable[str]) -> set[str]:
    """Takes the lock of everyone else. Waiting for one would let an app's transaction stall the batch."""
    return set(session.scalars(BUSY_RECIPIENTS, {"recipient_ids": json.dumps(list(recipient_ids))}))


def settle(session: Session, steps: Sequence[Step]) -> set[int]:
    """Returns the deliveries that were still under their lease."""
    if not steps:
        return set()
    values = {
        "steps": json.dumps([_keeping(step, step.wait) if step.wait else _ending(step) for step in steps]),
        "ended_ids": _array(step.delivery.id for step in steps if not step.wait),
        "kept_ids": _array(step.delivery.id for step in steps if step.wait),
    }
    return set(session.scalar(SETTLE, values) or ())


def _ending(step: Step) -> dict[str, Any]:
    ending = step.ending
    return {
        "id": step.delivery.id,
        "lease_id": step.delivery.lease_id,
        "outcomes": step.outcomes,
        "event": ending.result,
        "reason": ending.reason,
        "provider": ending.provider,
        "platform": ending.platform,
    }


def _keeping(step: Step, wait: Wait) -> dict[str, Any]:
    acceptance = step.acceptance
    return {
        "id": step.delivery.id,
        "lease_id": step.delivery.lease_id,
        "outcomes": step.outcomes,
        "event": "retried" if wait.attempted else None,
        "reason": wait.reason,
        "provider": wait.provider,
        "attempted": wait.attempted,
        "delay": wait.seconds,
        "parked_for": wait.pile and str(wait.pile),
        "devices_done": step.delivery.devices_done + [outcome.fingerprint for outcome in step.outcomes],
        "accepted_by": acceptance and acceptance.provider,
        "accepted_on": acceptance and acceptance.platform,
    }


def _array(ids: Iterable[int]) -> str:
    return "{" + ",".join(map(str, ids)) + "}"
