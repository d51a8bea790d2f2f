"""What the peer scripts share. They run in .venv-peers, so nothing here imports pushadmin.

Each script reads the variables that `pushadmin simulate` prints, sends COUNT pushes to the simulator, and
prints {"accepted", "seconds", "cpu_seconds"}. Imports and making tokens are outside the measurement.
"""

import argparse
import asyncio
import ipaddress
import json
import os
import socket
import ssl
import sys
import time
from urllib.parse import urlsplit

TITLE = "Two bags left"
BODY = "Collect yours before eight this evening."
PUSH_ID = "0123456789abcdef" * 2
LIFETIME_SECONDS = 86400


def parser(description):
    made = argparse.ArgumentParser(description=description)
    made.add_argument("count", type=int, help="how many pushes to send")
    return made


def setting(name):
    if not (value := os.environ.get(f"PUSHADMIN_{name}")):
        sys.exit(f"PUSHADMIN_{name} is not set: export the settings that `pushadmin simulate` prints.")
    return value


def tls():
    return ssl.create_default_context(cafile=setting("CA_FILE"))


def is_loopback(host):
    """A name never is, because looking it up could already leave the machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def confine_to(origin):
    """From here on, this process can connect to that origin only, and trusts only the simulator's CA."""
    url = urlsplit(origin)
    if not is_loopback(url.hostname):
        sys.exit(f"The peers send only to a simulator on a loopback address, and {origin} is not one.")

    def check(address):
        if tuple(address[:2]) != (url.hostname, url.port):
            raise PermissionError(f"{address[0]} is not the simulator")

    def checked(original, address_in):
        def call(*arguments, **options):
            check(address_in(arguments))
            return original(*arguments, **options)

        return call

    # Wrappers, because an audit hook would slow down everything else that the peer does.
    socket.getaddrinfo = checked(socket.getaddrinfo, lambda arguments: arguments)
    socket.socket.connect = checked(socket.socket.connect, lambda arguments: arguments[1])
    socket.socket.connect_ex = checked(socket.socket.connect_ex, lambda arguments: arguments[1])
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    os.environ["REQUESTS_CA_BUNDLE"] = os.environ["SSL_CERT_FILE"] = setting("CA_FILE")


async def send_all(send, devices, concurrency):
    """How many of the devices `await send(device)` was true for."""
    waiting = iter(devices)

    async def keep_sending():
        return sum([await send(device) for device in waiting])

    return sum(await asyncio.gather(*(keep_sending() for _ in range(concurrency))))


def report(run):
    """`run` returns how many pushes were accepted."""
    started, cpu_started = time.perf_counter(), time.process_time()
    accepted = run()
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    print(json.dumps({"accepted": accepted, "seconds": seconds, "cpu_seconds": cpu_seconds}))
