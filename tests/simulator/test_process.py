"""The simulator as a process, and `pushadmin simulate`."""

import shlex
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from pushadmin.errors import ConfigurationError
from pushadmin.simulator import Simulator
from tests.simulator import senders
from tests.support.waiting import wait_until

COMMAND = [sys.executable, "-m", "pushadmin", "simulate"]


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0


def test_credentials_and_subscriptions_outlive_a_restart(tmp_path):
    simulator = Simulator(tmp_path)
    with simulator, senders.client(simulator) as http:
        settings, webpush = simulator.environment(), senders.Webpush(simulator, http)
    with simulator, senders.client(simulator) as webpush.http:
        assert (simulator.environment(), webpush.send().status_code) == (settings, 201)


def test_a_port_in_use_is_named(simulator, tmp_path):
    port = urlsplit(simulator.url).port
    with pytest.raises(ConfigurationError, match=f"listen on 127.0.0.1:{port}"), Simulator(tmp_path, port):
        pass


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGTERM, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_the_command_prints_its_settings_and_leaves_nothing_running(tmp_path, stop, code):
    arguments = [*COMMAND, "--port", "0", "--folder", tmp_path / "a folder"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as command:
        try:
            assert "Simulating at" in command.stderr.readline()
        finally:
            command.send_signal(stop)
        settings = dict(shlex.split(line)[1].split("=", 1) for line in command.stdout)
    assert command.returncode == code
    assert settings["PUSHADMIN_CA_FILE"] == str(tmp_path / "a folder/ca.pem")
    wait_until(lambda: not is_listening(settings["PUSHADMIN_FCM__BASE_URL"]))


def test_a_bad_option_gets_one_line():
    finished = subprocess.run([*COMMAND, "--failure-share", "30"], capture_output=True, text=True)
    assert finished.returncode != 0
    assert finished.stderr.endswith("--failure-share must be from 0 to 1.\n")
    assert finished.stderr.count("\n") == 1
