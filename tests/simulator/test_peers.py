"""Clients that others wrote for the real services are accepted, so the strictness is not our invention."""

import os
import socket
import subprocess
import sys

import pytest

from benchmarks import peers
from benchmarks.peers import harness

needs_peers = pytest.mark.skipif(
    not peers.PYTHON.exists(), reason="The peer libraries are not installed: run `make .venv-peers`."
)


@needs_peers
@pytest.mark.parametrize(
    ("peer", "mode", "count", "provider", "http_version"),
    [
        ("firebase-admin", "send_each", 30, "fcm", "1.1"),
        ("firebase-admin", "send_each_async", 30, "fcm", "2"),
        ("aioapns", 250, 600, "apns", "2"),
        ("pywebpush", 10, 30, "webpush", "1.1"),
    ],
)
def test_a_peer_is_accepted(simulator, peer, mode, count, provider, http_version):
    result = peers.run(peer, simulator, count, mode, timeout=120)

    stats = simulator.stats()
    assert result["accepted"] == stats["distinct"] == stats["requests"] == count
    assert result["seconds"] > 0 < result["cpu_seconds"]
    assert {
        (push["provider"], push["http_version"], push["title"], push["body"], push["push_id"])
        for push in simulator.received()
    } == {(provider, http_version, harness.TITLE, harness.BODY, harness.PUSH_ID)}


@needs_peers
@pytest.mark.parametrize(
    ("peer", "mode"), [("firebase-admin", "send_each"), ("aioapns", 2), ("pywebpush", 2)]
)
def test_a_peer_does_not_count_a_refusal(simulator, peer, mode):
    simulator.add_fault("unregistered", times=3)
    assert peers.run(peer, simulator, 10, mode, timeout=120)["accepted"] == 7


@pytest.mark.parametrize("host", ["fcm.googleapis.com", "localhost", "192.0.2.1", "0.0.0.0", "", None])
def test_only_a_loopback_address_can_be_a_peers_simulator(host):
    assert not harness.is_loopback(host)
    assert harness.is_loopback("127.0.0.1")


def test_a_confined_peer_cannot_connect_elsewhere(simulator):
    with socket.create_server(("127.0.0.1", 0)) as elsewhere:
        script = (
            f"import harness, socket; harness.confine_to({simulator.url!r});"
            f"socket.socket().connect({elsewhere.getsockname()})"
        )
        environment = os.environ | simulator.environment()
        finished = subprocess.run(
            [sys.executable, "-c", script], cwd=peers.FOLDER, env=environment, capture_output=True, text=True
        )
    assert "PermissionError: 127.0.0.1 is not the simulator" in finished.stderr
