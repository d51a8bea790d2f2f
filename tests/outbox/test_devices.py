import pytest

import pushadmin
from pushadmin.providers.contract import fingerprint
from pushadmin.settings import WebpushSettings

OWNERS = "SELECT recipient_id, token, provider FROM pushadmin.device ORDER BY id"


def test_a_token_is_trimmed_stored_once_and_keeps_its_provider(backend, sql):
    assert pushadmin.register_device(backend, "ann", " token-a\n", provider="rustore") == fingerprint(
        "token-a"
    )
    pushadmin.register_device(backend, "ann", "token-a")
    assert sql(OWNERS) == [("ann", "token-a", "rustore")]


def test_over_the_cap_the_most_recently_seen_stay(backend, sql):
    sql("UPDATE pushadmin.device_policy SET most_per_person = 2")
    for token in ("a", "b", "a", "c"):
        pushadmin.register_device(backend, "ann", token)
    assert [token for _, token, _ in sql(OWNERS)] == ["a", "c"]


def test_a_token_moves_to_whoever_registers_it_unless_the_setting_refuses(backend, sql):
    for person in ("ann", "bob"):
        pushadmin.register_device(backend, person, "token-a")
    sql("UPDATE pushadmin.device_policy SET tokens_move = false")
    with pytest.raises(pushadmin.TokenTaken):
        pushadmin.register_device(backend, "ann", "token-a")
    assert sql(OWNERS) == [("bob", "token-a", None)]


def test_unregistering_touches_only_ones_own(backend, sql):
    pushadmin.register_device(backend, "ann", "token-a")
    pushadmin.unregister_device(backend, "bob", "token-a")
    assert sql.count("device") == 1
    pushadmin.unregister_device(backend, "ann", fingerprint=fingerprint("token-a"))
    assert sql.count("device") == 0


@pytest.mark.parametrize(
    "endpoint",
    [
        "https://internal.example/x",
        "http://fcm.googleapis.com/x",
        "https://fcm.googleapis.com@internal.example/x",
    ],
)
def test_an_endpoint_off_the_allow_list_is_refused_and_not_quoted(backend, simulator, endpoint):
    keys = simulator.subscribe()
    del keys["endpoint"]
    with pytest.raises(pushadmin.InvalidInput) as refusal:
        pushadmin.register_device(backend, "ann", endpoint, **keys)
    assert (refusal.value.field, "internal" in str(refusal.value)) == ("token", False)


def test_before_any_server_has_started_the_default_hosts_are_allowed(backend, simulator, sql):
    keys, hosts = simulator.subscribe(), WebpushSettings.model_fields["allowed_hosts"].default
    del keys["endpoint"]
    for host in hosts:
        pushadmin.register_device(backend, "ann", f"https://{host.replace('*', 'any')}/x", **keys)
    assert sql.count("device") == len(hosts)


def test_an_update_changes_only_what_it_names_and_records_consent(backend, sql):
    pushadmin.update_recipient(backend, "ann", attributes={"a": 1, "b": 2}, locale="PT_br", muted=["news"])
    pushadmin.update_recipient(backend, "ann", attributes={"a": None}, opted_out=True, source="footer")
    assert sql("SELECT attributes, locale, muted FROM pushadmin.recipient") == [({"b": 2}, "pt-BR", ["news"])]
    assert sql("SELECT change, source FROM pushadmin.consent_change ORDER BY id") == [
        ("muted", "app"),
        ("opted_out", "footer"),
    ]
