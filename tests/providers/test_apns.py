import jwt
import pytest

from pushadmin.providers.contract import Target
from tests.providers.sending import device, meaning
from tests.support.h2_server import Reply

MINUTE = 60


def refuse(server, status, reason, times):
    """The first `times` requests to come are refused."""
    last = len(server.requests) + times
    server.script = lambda _: Reply(status, {"reason": reason}) if len(server.requests) <= last else None


def jwts(server):
    return [request.headers["authorization"].removeprefix("bearer ") for request in server.requests]


def test_a_token_goes_to_its_own_environment(simulated, simulator):
    sender, debug_build = simulated("apns"), device("apns")
    simulator.register(debug_build.token, "apns", environment="sandbox")
    assert meaning(sender.send("apns", debug_build)) == "wrong_provider_or_environment wrong_environment"
    assert sender["apns"].scope(debug_build) == "production"

    debug_build.environment = "sandbox"
    answer = sender.send("apns", debug_build)
    assert (answer.verdict, len(answer.message_id)) == ("accepted", 36)
    assert [push["environment"] for push in simulator.received()] == ["sandbox"]
    assert sender["apns"].scope(debug_build) == "sandbox"


def test_two_bundle_ids_share_one_jwt_that_is_renewed_in_time(simulated, simulator):
    sender = simulated("apns", apps=["rider"])
    # Played in the past, so that the simulator's clock finds no JWT from the future.
    for minute in range(-55, 5, 3):
        sender.clock.ahead = minute * MINUTE
        for app in ("default", "rider"):
            assert sender.send("apns", device("apns"), app=app).verdict == "accepted"
    assert (simulator.stats()["apns_jwts"], simulator.stats()["refused"]) == (2, {})
    assert {push["topic"] for push in simulator.received()} == {"com.example.default", "com.example.rider"}


def test_no_jwt_is_used_for_an_hour_or_replaced_within_twenty_minutes(scripted, server):
    sender, issued = scripted("apns"), set()
    for minute in range(0, 130, 7):
        sender.clock.ahead = minute * MINUTE
        sender.send("apns", device("apns"))
        issued_at = jwt.decode(jwts(server)[-1], options={"verify_signature": False})["iat"]
        assert 0 <= sender.clock() - issued_at < 55 * MINUTE
        issued.add(issued_at)
    assert (len(issued), server.connections) == (3, 1)


def test_an_expired_jwt_is_replaced_once_and_on_new_connections(simulated, simulator):
    sender = simulated("apns", apps=["rider"])
    sender.send("apns", device("apns"), app="rider")
    simulator.add_fault("reply", status=403, body={"reason": "ExpiredProviderToken"}, times=20)
    simulator.set_latency(30)
    answers = sender.send_all("apns", [device("apns") for _ in range(10)])
    assert {answer.verdict for answer in answers} == {"credentials"}
    # The other app's connection saw the old JWT a moment ago, and would refuse the new one.
    assert sender.send("apns", device("apns"), app="rider").verdict == "accepted"
    assert simulator.stats()["apns_jwts"] == 2


def test_a_push_goes_through_with_the_new_jwt(scripted, server):
    refuse(server, 403, "ExpiredProviderToken", 1)
    assert scripted("apns").send("apns", device("apns")).verdict == "accepted"
    assert len(set(jwts(server))) == 2


def test_a_wrong_clock_makes_no_stream_of_jwts_and_mending_it_is_enough(simulated, simulator):
    sender = simulated("apns")
    sender.clock.ahead = -120 * MINUTE
    assert {sender.send("apns", device("apns")).verdict for _ in range(5)} == {"credentials"}
    assert simulator.stats()["apns_jwts"] == 2
    sender.clock.ahead = 120 * MINUTE
    assert sender.send("apns", device("apns")).verdict == "credentials"
    sender.clock.ahead = 0
    assert sender.send("apns", device("apns")).verdict == "accepted"


def test_too_many_renewals_keeps_the_current_jwt(scripted, server):
    refuse(server, 429, "TooManyProviderTokenUpdates", 1)
    sender = scripted("apns")
    assert [sender.send("apns", device("apns")).verdict for _ in range(2)] == ["throttled", "accepted"]
    assert len(set(jwts(server))) == 1


@pytest.mark.parametrize(("times", "verdict"), [(1, "accepted"), (9, "credentials")])
def test_an_unrelated_key_is_tried_once_on_a_new_connection(scripted, server, times, verdict):
    refuse(server, 403, "UnrelatedKeyIdInToken", times)
    assert scripted("apns").send("apns", device("apns")).verdict == verdict
    assert [request.connection for request in server.requests] == [1, 2]


@pytest.mark.parametrize(("status", "reason"), [(503, "Shutdown"), (400, "IdleTimeout")])
def test_a_connection_that_apple_is_done_with_is_not_used_again(scripted, server, status, reason):
    refuse(server, status, reason, 1)
    sender = scripted("apns")
    assert [sender.send("apns", device("apns")).verdict for _ in range(2)] == ["transient", "accepted"]
    assert [request.connection for request in server.requests] == [1, 2]


@pytest.mark.parametrize("token", ["../../other", "abcd?x=1", "abcd\n", ""])
def test_a_token_that_is_not_hex_never_enters_the_path(scripted, server, token):
    assert scripted("apns").send("apns", Target(token)).verdict == "wrong_provider_or_environment"
    assert server.requests == []
