"""`pushadmin serve`"""

import argparse

from pushadmin.cli.common import Commands, add_command, whole_number
from pushadmin.errors import InvalidInput


def register(commands: Commands) -> None:
    parser = add_command(
        commands, "serve", "Run the console and the API, with a worker in each process.", run
    )
    parser.add_argument(
        "--bind",
        default="127.0.0.1:8000",
        metavar="ADDR",
        help="HOST:PORT or unix:PATH (default: %(default)s)",
    )
    parser.add_argument(
        "--workers",
        type=whole_number(1, 256),
        default=1,
        metavar="N",
        help="processes (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> None:
    from gunicorn.util import parse_address

    from pushadmin.server.running import Server

    try:
        parse_address(arguments.bind)
    except RuntimeError:
        raise InvalidInput("--bind must look like 127.0.0.1:8000 or unix:/run/pushadmin.sock.") from None
    Server(arguments.bind, arguments.workers).run()
