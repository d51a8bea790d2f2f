"""`pushadmin simulate`"""

from __future__ import annotations

import argparse
import contextlib
import shlex
import signal
import sys
import time
from pathlib import Path

from pushadmin.cli.common import Commands, add_command
from pushadmin.errors import InvalidInput, PushadminError


def register(commands: Commands) -> None:
    summary = "Run simulated push providers, for staging and tests."
    parser = add_command(commands, "simulate", summary, run)
    parser.add_argument(
        "--port", type=int, default=8443, help="it uses this port and the next; 0 picks both (default: 8443)"
    )
    parser.add_argument(
        "--host", default="127.0.0.1", help="the name or address that senders will use (default: 127.0.0.1)"
    )
    parser.add_argument(
        "--folder",
        type=Path,
        default=Path("pushadmin-simulator"),
        help="where it keeps its CA and credentials (default: ./pushadmin-simulator)",
    )
    parser.add_argument("--latency-ms", type=float, default=0, metavar="MS", help="wait before each answer")
    parser.add_argument(
        "--failure-share", type=float, default=0, metavar="SHARE", help="from 0 to 1: sends that get a 503"
    )


def run(arguments: argparse.Namespace) -> None:
    from pushadmin.simulator import Simulator

    if not 0 <= arguments.port < 65535:
        raise InvalidInput("--port must be from 0 to 65534.")
    if not 0 <= arguments.failure_share <= 1:
        raise InvalidInput("--failure-share must be from 0 to 1.")
    if not 0 <= arguments.latency_ms <= 600_000:
        raise InvalidInput("--latency-ms must be from 0 to 600000.")
    simulator = Simulator(
        arguments.folder,
        arguments.port,
        arguments.latency_ms,
        second_port=arguments.port and arguments.port + 1,
        host=arguments.host,
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), simulator:
        if arguments.failure_share:
            simulator.add_fault("unavailable", share=arguments.failure_share)
        for name, value in simulator.environment().items():
            print(f"export {name}={shlex.quote(value)}")
        sys.stdout.flush()
        print(f"Simulating at {simulator.url}. Export the settings above; Ctrl-C stops it.", file=sys.stderr)
        while simulator.running:
            time.sleep(0.2)
        raise PushadminError("The simulator's process ended unexpectedly.")
