"""FCM's access token."""

import pytest

from tests.providers.sending import device, meaning


def devices(count):
    return [device("fcm") for _ in range(count)]


def test_sends_that_start_together_share_one_exchange(simulated, simulator):
    answers = simulated("fcm").send_all("fcm", devices(150))
    assert {answer.verdict for answer in answers} == {"accepted"}
    assert answers[0].message_id.startswith("projects/")
    assert simulator.stats()["oauth_exchanges"] == 1


def test_a_refused_access_token_is_renewed_once_for_everyone(simulated, simulator):
    sender = simulated("fcm")
    sender.send("fcm", device("fcm"))
    simulator.expire_access_tokens()
    assert {answer.verdict for answer in sender.send_all("fcm", devices(50))} == {"accepted"}
    assert (simulator.stats()["oauth_exchanges"], simulator.stats()["accepted"]) == (2, 51)


def test_the_access_token_is_renewed_before_it_expires(scripted, server):
    sender = scripted("fcm")
    for sender.clock.ahead in (0, 3000, 3500):
        sender.send("fcm", device("fcm"))
    sender.clock.ahead = 3700
    sender.send("fcm", device("fcm"))
    used = [request.headers["authorization"][-1] for request in server.requests]
    # The third push did not wait for the exchange that it began.
    assert (used, server.exchanges) == (["1", "1", "1", "2"], 2)


def test_a_bad_key_inside_firebase_is_not_met_with_a_renewal(simulated, simulator):
    simulator.add_fault("platform_key")
    sender, iphone = simulated("fcm"), device("fcm", platform="ios")
    assert sender.send("fcm", iphone).scoped
    assert (sender["fcm"].scope(iphone), sender["fcm"].scope(device("fcm", platform="android"))) == (
        "ios",
        None,
    )
    assert simulator.stats()["oauth_exchanges"] == 1


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (
            400,
            {"error": "invalid_grant", "error_description": "Bad signature"},
            "credentials credentials_refused",
        ),
        (404, "<html>", "credentials wrong_address"),
        *[(status, None, "transient provider_error") for status in (408, 429, 500, 503, 504)],
        *[
            (400, {"error": error}, "transient provider_error")
            for error in ("internal_failure", "server_error", "temporarily_unavailable")
        ],
        (200, "<html>", "transient unknown_answer"),
        (200, {"access_token": "a\r\nb", "expires_in": 3600}, "transient unknown_answer"),
    ],
)
def test_a_failed_exchange_is_tried_once_and_again_after_a_pause(
    simulated, simulator, status, body, expected
):
    simulator.add_fault("oauth_reply", status=status, body=body, times=1)
    sender = simulated("fcm")
    answers = [*sender.send_all("fcm", devices(20)), sender.send("fcm", device("fcm"))]
    assert {meaning(answer) for answer in answers} == {expected}
    assert (simulator.stats()["oauth_exchanges"], simulator.stats()["requests"]) == (1, 0)
    sender.clock.ahead = 6
    assert sender.send("fcm", device("fcm")).verdict == "accepted"
