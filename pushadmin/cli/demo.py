"""`pushadmin demo`"""

import argparse

from pushadmin.cli.common import Commands, add_command, whole_number


def register(commands: Commands) -> None:
    summary = "Run everything on sample people and simulated providers, in a database of its own."
    parser = add_command(commands, "demo", summary, run)
    parser.add_argument(
        "--port", type=whole_number(0, 65535), metavar="N", help="on 127.0.0.1 (default: 8000 if it is free)"
    )


def run(arguments: argparse.Namespace) -> None:
    from pushadmin.demo.running import run_demo

    run_demo(arguments.port)
