import pytest

from pushadmin.errors import Conflict, InvalidInput
from pushadmin.staff import accounts
from tests.support.racing import overtake

GOOD = {"email": "ann@example.com", "role": "admin", "password": "caf\u00e9 au lait", "actor": "cli"}


def add(database, **changes):
    with database.transaction() as session:
        return accounts.add_account(session, **GOOD | changes)


def test_a_password_is_kept_only_as_an_argon2_hash(database, sql):
    account = add(database)
    assert sql.one("SELECT password_hash FROM pushadmin.account").startswith("$argon2id$")
    assert accounts.password_matches(account, GOOD["password"])
    assert accounts.password_matches(account, "cafe\u0301 au lait")
    assert not accounts.password_matches(account, "cafe au lait")
    assert not accounts.password_matches(None, GOOD["password"])
    assert sql("SELECT actor, action, subject, details FROM pushadmin.audit_entry") == [
        ("cli", "account.add", "ann@example.com", {"role": "admin"})
    ]


def test_an_address_is_found_however_it_is_typed(database):
    account = add(database, email=" Ann@Example.com")
    with database.transaction() as session:
        assert accounts.find_by_email(session, "ANN@example.COM ").id == account.id
        assert accounts.find_by_email(session, "ann\0@example.com") is None


def test_bad_details_are_refused_by_name(database, sql):
    bad = [("email", "ann"), ("email", "a b@c"), ("role", "owner"), ("password", "short")]
    for field, value in [*bad, ("password", "x" * 1001), ("email", "a" * 300 + "@example.com")]:
        with pytest.raises(InvalidInput) as refusal:
            add(database, **{field: value})
        assert refusal.value.field == field
    assert sql.count("account") == sql.count("audit_entry") == 0


def test_of_two_who_add_one_address_the_first_stands(database, sql):
    with pytest.raises(Conflict, match="has an account already"):
        overtake(
            database,
            lambda session: accounts.add_account(session, **GOOD | {"role": "support"}),
            lambda session: accounts.add_account(session, **GOOD),
        )
    assert sql("SELECT role FROM pushadmin.account") == [("support",)]
    assert sql.count("audit_entry") == 1
