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
    subscribed: Mapped[list[str]] = mapped_column(ARRAY(Text))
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
    last_seen_at: Mapped[datetime | None]
    app_version: Mapped[str | None]
    disabled_at: Mapped[datetime | None]
    flag: Mapped[str | None]
    refused_by: Mapped[str | None]
    refusal: Mapped[str | None]


class DeviceEvent(Record):
    __tablename__ = "device_event"

    id: Mapped[int] = mapped_column(primary_key=True)
    recipient_id: Mapped[str]
    at: Mapped[datetime]
    app: Mapped[str]
    fingerprint: Mapped[str]
    event: Mapped[str]
    reason: Mapped[str | None]


class ConsentChange(Record):
    __tablename__ = "consent_change"

    id: Mapped[int] = mapped_column(primary_key=True)
    recipient_id: Mapped[str]
    at: Mapped[datetime]
    source: Mapped[str]
    change: Mapped[str]
    category: Mapped[str | None]


def devices_of(session: Session, recipient_id: str) -> list[Device]:
    query = select(Device).where(Device.recipient_id == recipient_id)
    return list(session.scalars(query.order_by(Device.disabled_at.desc(), Device.id.desc())))


def device_events(session: Session, recipient_id: str, limit: int | None = None) -> list[DeviceEvent]:
    query = select(DeviceEvent).where(DeviceEvent.recipient_id == recipient_id)
    return list(session.scalars(query.order_by(DeviceEvent.at.desc(), DeviceEvent.id.desc()).limit(limit)))


def consent_changes(session: Session, recipient_id: str, limit: int | None = None) -> list[ConsentChange]:
    query = select(ConsentChange).where(ConsentChange.recipient_id == recipient_id)
    return list(session.scalars(query.order_by(ConsentChange.id.desc()).limit(limit)))
