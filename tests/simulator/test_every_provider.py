"""What holds for all four providers alike."""

import time

import pytest

from tests.simulator import senders
from tests.simulator.senders import PUSH_ID

PROVIDERS = ["fcm", "apns", "rustore", "webpush"]
# The status from FCM, APNs, RuStore and Mozilla's push service.
FAULT_STATUSES = {
    "unavailable": (503, 503, 503, 503),
    "internal": (500, 500, 500, 500),
    "throttled": (429, 429, 429, 429),
    "device_throttled": (429, 429, 429, 429),
    "unregistered": (404, 410, 404, 410),
    "invalid_token": (400, 400, 400, 404),
    "wrong_project": (403, 400, 403, 401),
    "rejected": (400, 413, 400, 400),
    "credentials": (401, 403, 401, 401),
    "permission_denied": (403, 403, 403, 401),
    "platform_key": (401, 403, 403, 401),
    "garbage": (502, 502, 502, 502),
}


@pytest.fixture(params=PROVIDERS)
def provider(request):
    return request.param


@pytest.fixture
def sender(provider, simulator, http):
    return senders.make(provider, simulator, http)


def marked(marker, provider, simulator):
    if provider == "webpush":
        return simulator.subscribe(marker=marker)
    if provider == "apns":
        return {"dead": "dead", "flaky": "f1a4"}[marker] * 4 + "0" * 48
    return f"phone-{marker}-1"


def send_to(sender, device, **changes):
    if isinstance(device, dict):
        sender.subscription, device = device, device["endpoint"]
    return sender.send(device, **changes)


def test_the_record_shows_what_the_device_received(provider, sender, simulator):
    before = time.time()
    assert sender.send().status_code == (201 if provider == "webpush" else 200)

    [push] = simulator.received(sender.token)
    assert (push["provider"], push["app"], push["http_version"]) == (provider, "default", "2")
    assert (push["title"], push["body"], push["data"]) == ("Привет", "Two bags", {"push_id": PUSH_ID})
    assert push["push_id"] == PUSH_ID
    assert before <= push["at"] <= time.time()
    assert simulator.received("another") == []


def test_a_repeat_is_accepted_but_not_distinct(sender, simulator):
    for push_id in ("a", "a", "b"):
        sender.send(push_id=push_id)
    stats = simulator.stats()
    assert (stats["requests"], stats["accepted"], stats["distinct"]) == (3, 3, 2)


def test_each_fault_takes_the_providers_own_form(provider, sender, simulator):
    answered = {}
    for kind in FAULT_STATUSES:
        simulator.add_fault(kind, provider, times=1)
        answered[kind] = sender.send().status_code

    column = PROVIDERS.index(provider)
    assert answered == {kind: statuses[column] for kind, statuses in FAULT_STATUSES.items()}
    assert simulator.stats()["refused"] == dict.fromkeys(FAULT_STATUSES, 1)
    assert simulator.received() == []
    assert sender.send().is_success


def test_a_dead_token_is_always_unregistered(provider, sender, simulator):
    device = marked("dead", provider, simulator)
    assert {send_to(sender, device).status_code for _ in range(2)} <= {404, 410}
    assert simulator.stats()["refused"] == {"unregistered": 2}


def test_a_flaky_token_fails_once_for_each_push(provider, sender, simulator):
    device = marked("flaky", provider, simulator)
    answers = [send_to(sender, device, push_id=push_id) for push_id in ("a", "a", "b", "b")]
    assert [answer.is_success for answer in answers] == [False, True, False, True]
    assert simulator.stats()["refused"] == {"unavailable": 2}


def test_each_app_has_its_own_credentials_and_faults(provider, sender, simulator):
    simulator.add_fault("unavailable", app="default")
    with senders.client(simulator) as http:
        rider = senders.make(provider, simulator, http, app="rider")
        assert (sender.send().is_success, rider.send().is_success) == (False, True)
    assert [push["app"] for push in simulator.received()] == ["rider"]
