"""The accounts that staff sign in with."""

import re
import secrets
import unicodedata
from datetime import datetime
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError
from sqlalchemy import exists, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Mapped, Session, mapped_column

from pushadmin.database.session import Record
from pushadmin.errors import Conflict, InvalidInput
from pushadmin.staff import audit
from pushadmin.staff.roles import PERMISSIONS, Permission, Role

SHORTEST_PASSWORD = 10
LONGEST_PASSWORD = 1000
LONGEST_EMAIL = 254

_hasher = PasswordHasher()


class Account(Record):
    __tablename__ = "account"

    id: Mapped[int] = mapped_column(primary_key=True)
    email: Mapped[str]
    role: Mapped[str]
    password_hash: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())

    def can(self, permission: Permission) -> bool:
        return permission in PERMISSIONS[Role(self.role)]


def add_account(session: Session, *, email: str, role: Role | str, password: str, actor: str) -> Account:
    email = email.strip().lower()
    if not _is_email(email):
        raise InvalidInput("The e-mail address must look like name@example.com.", field="email")
    if role not in PERMISSIONS:
        raise InvalidInput(f"The role must be one of {', '.join(Role)}.", field="role")
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise InvalidInput(
            f"The password must have from {SHORTEST_PASSWORD} to {LONGEST_PASSWORD:,} characters.",
            field="password",
        )
    values = {"email": email, "role": str(role), "password_hash": _hasher.hash(_as_typed_anywhere(password))}
    account = session.scalars(
        insert(Account).values(values).on_conflict_do_nothing().returning(Account)
    ).first()
    if account is None:
        raise Conflict(f"{email} has an account already.")
    audit.record(session, actor, "account.add", email, role=str(role))
    return account


def find_by_email(session: Session, email: str) -> Account | None:
    email = email.strip().lower()
    return session.scalar(select(Account).where(Account.email == email)) if _is_email(email) else None


def password_matches(account: Account | None, password: str) -> bool:
    """Slow, so call it with no transaction open. It is as slow for no account, which hides who has one."""
    try:
        _hasher.verify(account.password_hash if account else _decoy_hash(), _as_typed_anywhere(password))
    except VerifyMismatchError:
        return False
    return account is not None


def any_exist(session: Session) -> bool:
    return bool(session.scalar(select(exists().select_from(Account))))


def _is_email(text: str) -> bool:
    return len(text) <= LONGEST_EMAIL and text.isprintable() and bool(re.fullmatch(r"[^@\s]+@[^@\s]+", text))


def _as_typed_anywhere(password: str) -> str:
    """Keyboards differ in whether an accented letter is one code point or two."""
    return unicodedata.normalize("NFKC", password)


@cache
def _decoy_hash() -> str:
    return _hasher.hash(secrets.token_hex())
