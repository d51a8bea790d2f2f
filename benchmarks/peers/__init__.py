"""Runs the libraries that pushadmin is compared with, each in a process of its own, against a simulator."""

import json
import subprocess
from pathlib import Path

FOLDER = Path(__file__).parent
PYTHON = FOLDER.parents[1] / ".venv-peers/bin/python"
SCRIPTS = {
    "firebase-admin": "firebase.py",
    "aioapns": "aioapns_peer.py",
    "pywebpush": "pywebpush_peer.py",
    "PgQueuer": "pgqueuer_peer.py",
}


def run(peer, simulator, count, mode, timeout=1800, database_url=""):
    """`mode` is `send_each` or `send_each_async` for firebase-admin, or a concurrency or batch size."""
    # The simulator's settings are the whole environment, so that no real credential or proxy comes along.
    finished = subprocess.run(
        [PYTHON, FOLDER / SCRIPTS[peer], str(count), str(mode)],
        env=simulator.environment() | {"DATABASE_URL": database_url},
        stdout=subprocess.PIPE,
        timeout=timeout,
        check=True,
    )
    return json.loads(finished.stdout)
