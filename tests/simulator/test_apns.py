"""What the simulated APNs refuses."""

import time

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from tests.simulator import senders

BACKGROUND = {"apns-push-type": "background", "apns-priority": "5"}


@pytest.fixture
def apns(simulator, http):
    return senders.Apns(simulator, http)


def said(response):
    return f"{response.status_code} {response.json()['reason']}" if response.content else "200"


def test_the_jwt_must_be_the_teams_and_under_an_hour_old(apns):
    other_key = ec.generate_private_key(ec.SECP256R1())
    for flaw in ({"key": other_key}, {"kid": "OTHERKEY01"}, {"iss": "OTHER"}, {"iat": None}, {"age": -900}):
        assert said(apns.sign_in(**flaw).send()) == "403 InvalidProviderToken", flaw
    assert said(apns.sign_in(age=3601).send()) == "403 ExpiredProviderToken"
    assert said(apns.send(headers={"authorization": None})) == "403 MissingProviderToken"
    assert said(apns.sign_in(age=3400).send()) == "200"


def test_a_connection_takes_a_new_jwt_only_every_twenty_minutes(apns, simulator):
    answers = [said(apns.sign_in(age=minutes * 60).send()) for minutes in (50, 29, 10)]
    assert answers == ["200", "200", "429 TooManyProviderTokenUpdates"]
    with senders.client(simulator) as apns.http:
        assert said(apns.send()) == "200"


FLAWS = [
    ({"headers": {"apns-topic": None}}, "400 MissingTopic"),
    ({"headers": {"apns-topic": "two words"}}, "400 BadTopic"),
    ({"headers": {"apns-topic": "com.example.other"}}, "400 TopicDisallowed"),
    ({"headers": {"apns-push-type": "banner"}}, "400 InvalidPushType"),
    ({"headers": {"apns-priority": "7"}}, "400 BadPriority"),
    ({"headers": {"apns-push-type": "background"}}, "400 BadPriority"),
    ({"headers": BACKGROUND}, "400 InvalidPushType"),
    ({"payload": {"aps": {"content-available": 1}}}, "400 InvalidPushType"),
    ({"headers": {"apns-expiration": "1790000000000"}}, "400 BadExpirationDate"),
    ({"headers": {"apns-collapse-id": "x" * 65}}, "400 BadCollapseId"),
    ({"headers": {"apns-id": "1"}}, "400 BadMessageId"),
    ({"headers": {"APNS-TOPIC": "com.example.default"}}, "400 DuplicateHeaders"),
    ({"payload": {}}, "400 PayloadEmpty"),
    ({"payload": {"aps": {"badge": "1"}}}, "400 PayloadEmpty"),
    ({"token": ""}, "400 MissingDeviceToken"),
    ({"token": "not-hex"}, "400 BadDeviceToken"),
]


def test_a_flawed_request_is_refused_with_apples_reason(apns, simulator):
    assert [said(apns.send(**flaw)) for flaw, _ in FLAWS] == [reason for _, reason in FLAWS]
    assert simulator.received() == []
    assert said(apns.send(headers=BACKGROUND, payload={"aps": {"content-available": 1}})) == "200"


def test_only_a_post_to_a_device_over_http_2_is_taken(apns, simulator, http):
    assert said(http.get(f"{apns.origin}/3/device/{apns.token}")) == "405 MethodNotAllowed"
    assert said(http.post(f"{apns.origin}/3/devices/{apns.token}")) == "404 BadPath"
    with senders.client(simulator, http2=False) as apns.http:
        assert apns.send().status_code == 505


def test_the_body_may_have_4096_bytes(apns):
    room = 4096 - len('{"aps":{"alert":""}}')
    answers = [said(apns.send(payload={"aps": {"alert": "x" * length}})) for length in (room, room + 1)]
    assert answers == ["200", "413 PayloadTooLarge"]


def test_a_token_is_good_for_one_environment_and_one_topic(apns, simulator, http):
    sandbox = senders.Apns(simulator, http, sandbox=True)
    simulator.register(apns.token, "apns", environment="sandbox")
    assert (said(apns.send()), said(sandbox.send())) == ("400 BadDeviceToken", "200")
    simulator.register(apns.token, "apns", topic="com.example.other")
    assert said(apns.send()) == "400 DeviceTokenNotForTopic"


def test_a_410_is_dated_in_milliseconds_and_every_answer_echoes_its_id(apns):
    given = {"apns-id": "123e4567-e89b-12d3-a456-426614174000"}
    accepted, dead = apns.send(headers=given), apns.send("dead" * 16, headers=given)
    assert dead.json()["timestamp"] / 1000 == pytest.approx(time.time(), abs=60)
    assert accepted.headers["apns-id"] == dead.headers["apns-id"] == given["apns-id"]


def test_a_random_token_that_happens_to_spell_dead_is_alive(apns):
    assert said(apns.send("dead" + "12" * 30)) == "200"
