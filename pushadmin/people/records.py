"""People and devices as the console reads them. The token is left unmapped, so no page can show it."""

from datetime import datetime
from typing import Any

from sqlalchemy import ARRAY, Text, select
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import Mapped, Session, mapped_column

from pushadmin.database.session import Record


class Recipient(Record):
    __tablename__ = "recipient"

    id: Mapped[str] = mapped_column(primary_key=True)
    attributes: Mapped[dict[str, Any]] = mapped_column(JSONB)
    locale: Mapped[str | None]
    timezone: Mapped[str | None]
    opted_out: Mapped[bool]
    muted: Mapped[list[str]] = mapped_column(ARRAY(Text))
    created_at: Mapped[datetime]


class Device(Record):
    __tablename__ = "device"

    id: Mapped[int] = mapped_column(primary_key=True)
    recipient_id: Mapped[str]
    app: Mapped[str]
    fingerprint: Mapped[str]
    provider: Mapped[str | None]
    platform: Mapped[str | None]
    environment: Mapped[str | None]
    created_at: Mapped[datetime]
    registered_at: Mapped[datetime | None]
    disabled_at: Mapped[datetime | None]
    flag: Mapped[str | None]
    refused_by: Mapped[str | None]
    refusal: Mapped[str | None]


def devices_of(session: Session, recipient_id: str) -> list[Device]:
    query = select(Device).where(Device.recipient_id == recipient_id)
    return list(session.scalars(query.order_by(Device.disabled_at.desc(), Device.id.desc())))


def owners_of(session: Session, fingerprint: str) -> list[str]:
    return list(
        session.scalars(select(Device.recipient_id).where(Device.fingerprint == fingerprint).distinct())
    )
