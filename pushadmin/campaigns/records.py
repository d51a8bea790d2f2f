"""A campaign as it is stored."""

from datetime import datetime, timedelta
from enum import StrEnum
from uuid import UUID

from sqlalchemy import BigInteger, func
from sqlalchemy.orm import Mapped, Session, mapped_column

from pushadmin.database.session import Record
from pushadmin.errors import NotFound


class State(StrEnum):
    DRAFT = "draft"
    SCHEDULED = "scheduled"
    SENDING = "sending"
    PAUSED = "paused"
    FINISHED = "finished"
    CANCELLED = "cancelled"


class Campaign(Record):
    __tablename__ = "campaign"

    id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    # Made with the empty form, so that submitting the form twice makes one campaign.
    key: Mapped[UUID]
    state: Mapped[str]
    # Grows with each edit, so that a confirmation applies only to what was reviewed.
    version: Mapped[int]
    app: Mapped[str]
    category: Mapped[str]
    title: Mapped[str]
    body: Mapped[str]
    link: Mapped[str | None]
    image: Mapped[str | None]
    send_at: Mapped[datetime | None]  # None: as soon as it is confirmed
    wall_time: Mapped[datetime | None]  # `send_at` as it was typed, on the clocks of `timezone`
    timezone: Mapped[str]
    lifetime: Mapped[timedelta]
    created_by: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())
    launched_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]

    @property
    def missed(self) -> bool:
        """Its whole lifetime passed with no worker running, so it was never sent."""
        return self.state == State.FINISHED and self.launched_at is None


def get(session: Session, campaign_id: int) -> Campaign:
    campaign = session.get(Campaign, campaign_id)
    if campaign is None:
        raise NotFound("There is no such campaign. If it was a draft, somebody may have discarded it.")
    return campaign
