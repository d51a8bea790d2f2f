"""PostgreSQL over TCP, as an operator would run it, and hosts of our own to reach it from."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from pushadmin.database.embedded.account import Account


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip(f"This needs {name}.")


class Postgres:
    def __init__(self, bin_dir, folder, address):
        self._bin_dir, self.account = bin_dir, Account.for_new_cluster()
        self.folder, self.address, self.port = folder, address, free_port()
        self.password = secrets.token_hex()
        self.account.take(folder)

    @property
    def url(self):
        return f"postgresql://owner:{self.password}@{self.address}:{self.port}/postgres"

    def create(self):
        (self.folder / "password").write_text(self.password)
        self.run(
            "initdb",
            "-U",
            "owner",
            "-E",
            "UTF8",
            "-A",
            "scram-sha-256",
            "--pwfile",
            self.folder / "password",
            "-N",
        )
        with (self.folder / "data/pg_hba.conf").open("a") as rules:
            rules.write("host all all samenet scram-sha-256\n")

    def follow(self, primary):
        self.password = primary.password
        self.run("pg_basebackup", "-d", primary.url, "-R", "-c", "fast", "-N")

    def start(self):
        options = f"-h {self.address} -p {self.port} -k {self.folder}"
        assert "server started" in self.run("pg_ctl", "start", "-o", options, "-l", self.folder / "log")

    def crash(self):
        self.run("pg_ctl", "stop", "-m", "immediate")

    def run(self, name, *arguments):
        return self.account.run(self._bin_dir / name, "-D", self.folder / "data", *arguments)


@contextmanager
def postgres(cluster, address="127.0.0.1", *, standby_of=None):
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(cluster.bin_dir, Path(folder), address)
        server.follow(standby_of) if standby_of else server.create()
        try:
            server.start()
            yield server
        finally:
            server.crash()


class Network(ExitStack):
    """Namespaces that can reach this process at `address`, and nothing beyond their own subnet."""

    def __enter__(self):
        if os.geteuid() != 0:
            pytest.skip("Making network namespaces needs root.")
        super().__enter__()
        self._ip, self._name, self._hosts = program("ip"), f"pa{secrets.token_hex(3)}", 1
        # From the range that RFC 2544 keeps for tests.
        self._subnet = f"198.18.{secrets.randbelow(256)}"
        self.address = f"{self._subnet}.1"
        self._run(
            f"link add {self._name} address 02:00:00:00:00:01 type bridge", undo=f"link del {self._name}"
        )
        self._run(f"addr add {self.address}/24 dev {self._name}")
        self._run(f"link set {self._name} up")
        return self

    def add_host(self):
        """Returns its name and its address."""
        self._hosts += 1
        host, address = f"{self._name}h{self._hosts}", f"{self._subnet}.{self._hosts}"
        self._run(f"netns add {host}", undo=f"netns del {host}")
        self._run(f"link add {host} master {self._name} up type veth peer name eth0 netns {host}")
        self._run(f"-n {host} addr add {address}/24 dev eth0")
        self._run(f"-n {host} link set eth0 up")
        return host, address

    def set_cable(self, host, *, plugged):
        self._run(f"link set {host} {'up' if plugged else 'down'}")

    def on(self, host, folder):
        """A command's prefix. Its working, home and temporary folder is a disk that no other process sees."""
        own_disk = 'mount -t tmpfs own "$0" && cd "$0" && HOME="$0" TMPDIR="$0" NO_PROXY="*" exec "$@"'
        return [self._ip, "netns", "exec", host, "sh", "-c", own_disk, str(folder)]

    def _run(self, command, undo=None):
        subprocess.run([self._ip, *command.split()], check=True)
        if undo:
            self.callback(self._run, undo)
