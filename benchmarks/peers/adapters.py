"""CPU time of one send, in each adapter and in the simulator, with no database.

python -m benchmarks.peers.adapters [--count N] [--transport httpx] [PROVIDER ...]
"""

import argparse
import asyncio
import os
import secrets
import tempfile
import time
from collections import Counter
from contextlib import chdir
from pathlib import Path
from unittest import mock

import uvloop

from benchmarks.peers import harness
from pushadmin.providers.contract import Content, Push, Target
from pushadmin.providers.registry import build_providers
from pushadmin.settings import PROVIDERS, load_settings
from pushadmin.simulator import Simulator

LATENCY_MS = 50
RECEIPT = "r" * 80


def cpu_seconds(pid):
    """Of all the process's threads. Linux only."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def targets_for(name, simulator, count):
    if name == "webpush":
        browsers = simulator.subscribe_many(count)
        return [Target(each["endpoint"], p256dh=each["p256dh"], auth=each["auth"]) for each in browsers]
    # Capitals never spell one of the simulator's markers.
    return [Target(secrets.token_hex(71 if name == "fcm" else 32).upper()) for _ in range(count)]


async def measure(provider, simulator, count, in_flight):
    content = Content(harness.PUSH_ID, harness.TITLE, harness.BODY, "offers", "/offers/12")
    expires_at = time.monotonic() + harness.LIFETIME_SECONDS
    verdicts = Counter()

    async def send(target):
        answer = await provider.send(Push(content, target, expires_at, lambda: True, RECEIPT))
        verdicts[answer.verdict] += 1
        return True

    await harness.send_all(send, targets_for(provider.name, simulator, in_flight), in_flight)
    targets = targets_for(provider.name, simulator, count)
    clocks = (time.perf_counter, time.process_time, lambda: cpu_seconds(simulator.pid))
    before = [clock() for clock in clocks]
    await harness.send_all(send, targets, in_flight)
    seconds, own, simulators = (clock() - start for clock, start in zip(clocks, before, strict=True))
    await provider.aclose()
    if set(verdicts) != {"accepted"}:
        raise SystemExit(f"Not every push to {provider.name} was accepted: {dict(verdicts)}")
    print(
        f"{provider.name:8} adapter {own / count * 1e6:5.0f} µs   "
        f"simulator {simulators / count * 1e6:5.0f} µs   {count / seconds:6,.0f} a second"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("providers", nargs="*", default=PROVIDERS)
    parser.add_argument("--count", type=int, default=20_000)
    parser.add_argument("--in-flight", type=int, default=1000)
    parser.add_argument("--transport", choices=["pyreqwest", "httpx"], default="pyreqwest")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Simulator(folder, latency_ms=LATENCY_MS) as simulator:
        # Only the simulator's settings, so that no real credential or pushadmin.toml comes along.
        variables = simulator.environment() | {"PUSHADMIN_TUNING__TRANSPORT": arguments.transport}
        with chdir(folder), mock.patch.dict(os.environ, variables, clear=True):
            providers = build_providers(load_settings())["default"]
        with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
            for name in arguments.providers:
                runner.run(measure(providers[name], simulator, arguments.count, arguments.in_flight))


if __name__ == "__main__":
    main()
