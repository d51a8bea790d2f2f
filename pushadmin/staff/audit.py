"""The audit log. An entry is written in the transaction of the action that it records."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, func, select
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import Mapped, Session, mapped_column

from pushadmin.database.session import Record


class AuditEntry(Record):
    __tablename__ = "audit_entry"

    id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    at: Mapped[datetime] = mapped_column(server_default=func.now())
    actor: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str]
    details: Mapped[dict[str, Any]] = mapped_column(JSONB)


def record(session: Session, actor: str, action: str, subject: str = "", **details: Any) -> None:
    session.add(AuditEntry(actor=actor, action=action, subject=subject, details=details))


def newest(session: Session, *, before: int | None, limit: int) -> list[AuditEntry]:
    query = select(AuditEntry).order_by(AuditEntry.id.desc()).limit(limit)
    return list(session.scalars(query if before is None else query.where(AuditEntry.id < before)))
