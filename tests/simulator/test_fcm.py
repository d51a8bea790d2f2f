"""What the simulated FCM and its OAuth exchange refuse."""

import time

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.simulator import senders


def details(response):
    """The reasons, codes and fields that an error's details name."""
    named = set()
    for detail in response.json()["error"].get("details", []):
        named |= {detail[key] for key in ("errorCode", "reason") if key in detail}
        named |= {violation["field"] for violation in detail.get("fieldViolations", [])}
    return named


def test_an_assertion_must_be_current_and_for_messaging(fcm):
    now = int(time.time())
    flaws = [
        ({"key": rsa.generate_private_key(65537, 2048)}, "invalid_grant"),
        ({"iss": "other@example.com"}, "invalid_grant"),
        ({"aud": "https://example.com"}, "invalid_grant"),
        ({"iat": now, "exp": now + 3601}, "invalid_grant"),
        ({"iat": now - 4000, "exp": now - 400}, "invalid_grant"),
        ({"iat": now + 900, "exp": now + 1800}, "invalid_grant"),
        ({"exp": None}, "invalid_grant"),
        ({"scope": "email"}, "invalid_scope"),
        ({"grant_type": "password"}, "unsupported_grant_type"),
    ]
    answers = [fcm.exchange(**flaw) for flaw, _ in flaws]
    assert [(each.status_code, each.json()["error"]) for each in answers] == [(400, e) for _, e in flaws]
    assert fcm.exchange(scope="https://www.googleapis.com/auth/cloud-platform").status_code == 200


def test_a_send_needs_a_live_access_token(fcm, simulator):
    simulator.expire_access_tokens()
    assert (fcm.send().status_code, details(fcm.send())) == (401, {"ACCESS_TOKEN_EXPIRED"})
    fcm.headers = {}
    assert (fcm.send().status_code, details(fcm.send())) == (401, {"CREDENTIALS_MISSING"})
    fcm.headers = {"authorization": "Bearer made-up"}
    assert fcm.send().status_code == 401
    assert fcm.sign_in().send().status_code == 200


@pytest.mark.parametrize(
    ("project", "reason"), [("simulated-rider", "IAM_PERMISSION_DENIED"), ("nowhere", "CONSUMER_INVALID")]
)
def test_a_key_serves_only_its_own_project(fcm, simulator, project, reason):
    simulator.environment(app="rider")
    fcm.url = fcm.url.replace("simulated-default", project)
    assert (fcm.send().status_code, details(fcm.send())) == (403, {reason})


def test_revoking_a_key_spares_the_next_one(fcm, simulator, http):
    rotated = senders.Fcm(simulator, http, key_file=simulator.issue_fcm_key()).sign_in()
    simulator.revoke_fcm_key(fcm.key_file)
    assert [each.status_code for each in (fcm.send(), fcm.exchange(), rotated.send())] == [401, 400, 200]


FLAWS = [
    ({"colour": "red"}, "message"),
    ({"topic": "news"}, "message"),
    ({"token": ""}, "message"),
    ({"token": 7}, "message.token"),
    ({"token": "two words"}, "message.token"),
    ({"data": {"a": "b", "count": 12}}, "message.data[1].value"),
    *[({"data": {key: "x"}}, "message.data") for key in ("from", "message_type", "google.x", "gcm.x")],
    ({"notification": {"image": "/relative.png"}}, "message.notification.image"),
    ({"fcm_options": {"analytics_label": "two words"}}, "message.fcm_options.analytics_label"),
    ({"fcm_options": {"analytics_label": "x" * 51}}, "message.fcm_options.analytics_label"),
    *[({"android": {"ttl": ttl}}, "message.android.ttl") for ttl in (60, "60", "-1s", "2419201s")],
    ({"android": {"priority": "urgent"}}, "message.android.priority"),
    ({"android": {"notification": {"color": "red"}}}, "message.android.notification.color"),
    ({"android": {"notification": {"click_action_type": 1}}}, "message.android.notification"),
    ({"apns": {"headers": {"apns-priority": 5}}}, "message.apns.headers[0].value"),
    ({"apns": {"headers": {"apns-push-type": "background"}}}, "message.apns.headers"),
    ({"apns": {"payload": {"aps": {"badge": "1"}}}}, "message.apns.payload"),
    ({"webpush": {"headers": {"Urgency": "now"}}}, "message.webpush.headers"),
    ({"webpush": {"fcm_options": {"link": "/chats/12"}}}, "message.webpush.fcm_options.link"),
]


def test_a_flawed_message_is_refused_by_field_every_time(fcm, simulator):
    for flaw, field in FLAWS * 2:
        response = fcm.post({"message": {"token": fcm.token, "data": {"a": "b"}} | flaw})
        assert (response.status_code, details(response) - {"INVALID_ARGUMENT"}) == (400, {field}), flaw
    assert simulator.received() == []


def test_a_message_like_an_accepted_one_is_still_checked(fcm):
    assert fcm.send(android={"notification": {"sticky": True}}).status_code == 200
    assert fcm.send(android={"notification": {"sticky": 1}}).status_code == 400
    assert fcm.send(android={"notification": {"sticky": True}}, data={"from": "x"}).status_code == 400


@pytest.mark.parametrize("body", [b"", b"[]", b"{", b'{"message":7}', b"[" * 5000, b'{"extra":1}'])
def test_a_body_that_is_no_request_is_refused(fcm, http, body):
    assert http.post(fcm.url, headers=fcm.headers, content=body).status_code == 400


def test_both_spellings_and_a_fid_are_taken(fcm):
    android = {"collapseKey": "a", "notification": {"channel_id": "b"}, "priority": "HIGH", "ttl": "0s"}
    response = fcm.post({"message": {"fid": "c" * 22, "android": android}})
    assert response.json()["name"].startswith("projects/simulated-default/messages/")


def test_size_counts_the_bytes_of_keys_and_values(fcm):
    def send(value):
        return fcm.post({"message": {"token": fcm.token, "data": {"ab": value}}})

    full = "я" * ((4096 - len("data" + "ab")) // 2)
    assert send(full).status_code == 200
    assert "too large" in send(full + "x").json()["error"]["message"]


def test_a_dry_run_is_judged_and_not_delivered(fcm, simulator):
    answers = [fcm.post({"validate_only": True, "message": {"token": token}}) for token in ("a", "dead")]
    assert [each.status_code for each in answers] == [200, 404]
    assert (simulator.received(), simulator.stats()["dry_runs"]) == ([], 1)


@pytest.mark.parametrize(
    ("issuer", "status", "code"),
    [
        ({"provider": "rustore"}, 404, "UNREGISTERED"),
        ({"provider": "apns"}, 400, "INVALID_ARGUMENT"),
        ({"provider": "fcm", "project": "another"}, 403, "SENDER_ID_MISMATCH"),
    ],
)
def test_another_issuers_token_is_refused(fcm, simulator, issuer, status, code):
    simulator.register(fcm.token, **issuer)
    response = fcm.send()
    assert (response.status_code, code in details(response)) == (status, True)
