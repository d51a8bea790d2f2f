"""How far campaigns have got. A campaign's counts are the sum of its messages'."""

from collections.abc import Iterable

from sqlalchemy import select, text
from sqlalchemy.orm import Session

from pushadmin.campaigns.records import Campaign
from pushadmin.queue import tallies
from pushadmin.queue.tallies import Progress

MESSAGES = text("SELECT id, campaign_id FROM pushadmin.message WHERE campaign_id = ANY(:campaign_ids)")


def newest(session: Session, *, before: int | None, limit: int) -> list[Campaign]:
    query = select(Campaign).order_by(Campaign.id.desc()).limit(limit)
    return list(session.scalars(query if before is None else query.where(Campaign.id < before)))


def messages_of(session: Session, campaign_ids: Iterable[int]) -> dict[int, int]:
    """The campaign of each message."""
    return {
        row.id: row.campaign_id for row in session.execute(MESSAGES, {"campaign_ids": list(campaign_ids)})
    }


def progress(session: Session, campaign_ids: Iterable[int]) -> dict[int, Progress]:
    """Leaves out the campaigns that have not been launched."""
    campaign_of = messages_of(session, campaign_ids)
    parts: dict[int, list[Progress]] = {}
    for message_id, counts in tallies.progress(session, campaign_of).items():
        parts.setdefault(campaign_of[message_id], []).append(counts)
    return {campaign_id: _sum(counts) for campaign_id, counts in parts.items()}


def _sum(parts: list[Progress]) -> Progress:
    whole = Progress(
        queued=sum(part.queued for part in parts),
        retried=sum(part.retried for part in parts),
        first_result_at=min(filter(None, (part.first_result_at for part in parts)), default=None),
        last_result_at=max(filter(None, (part.last_result_at for part in parts)), default=None),
    )
    if any(part.expected is not None for part in parts):
        whole.expected = sum(part.total for part in parts)
    for part in parts:
        whole.reasons.update(part.reasons)
    return whole
