"""`pushadmin user`"""

import argparse
import getpass
import sys

from pushadmin.cli.common import Commands, actor, add_command, transaction
from pushadmin.errors import InvalidInput


def register(commands: Commands) -> None:
    summary = "Manage the accounts that staff sign in with."
    actions = commands.add_parser("user", help=summary, description=summary).add_subparsers(
        required=True, metavar="ACTION"
    )
    parser = add_command(actions, "add", "Add an account. It asks for the password.", add)
    parser.add_argument("email", metavar="EMAIL")
    parser.add_argument("--role", required=True, type=str.lower, choices=["admin", "marketer", "support"])
    parser.add_argument("--password-stdin", action="store_true", help="read the password from standard input")
    summary = "Set a new password, turn off two-step sign-in, and reactivate the account."
    parser = add_command(actions, "reset", summary, reset)
    parser.add_argument("email", metavar="EMAIL")
    parser.add_argument("--password-stdin", action="store_true", help="read the password from standard input")


def add(arguments: argparse.Namespace) -> None:
    from pushadmin.staff.accounts import add_account

    password = _read_password(from_stdin=arguments.password_stdin)
    with transaction(create=True) as session:
        account = add_account(
            session, email=arguments.email, role=arguments.role, password=password, actor=actor()
        )
    print(f"Added {account.email} as {account.role}.")


def reset(arguments: argparse.Namespace) -> None:
    from pushadmin.staff.administration import recover

    password = _read_password(from_stdin=arguments.password_stdin)
    with transaction() as session:
        recover(session, arguments.email, password, actor=actor())
    print("The password is set, and the account's sessions have ended.")


def _read_password(*, from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    if not sys.stdin.isatty():
        raise InvalidInput(
            "There is no terminal to ask for a password on: pipe one in, with --password-stdin."
        )
    password = getpass.getpass("Password: ")
    if password != getpass.getpass("The same again: "):
        raise InvalidInput("The two passwords differ.")
    return password
