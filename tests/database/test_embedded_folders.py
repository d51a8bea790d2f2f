"""Where the embedded database is kept and who can get at it, for root and for other users."""

import os
import pwd
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

import pushadmin
from pushadmin.database.embedded import EmbeddedPostgres
from pushadmin.database.embedded.account import Account
from pushadmin.errors import ConfigurationError

IS_ROOT = os.geteuid() == 0
AWKWARD_NAME = 'it\'s a lông, "odd" name ' * 6


@pytest.fixture
def open_folder():
    """One that every user can reach, unlike tmp_path."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()


@pytest.fixture
def embedded(open_folder):
    made = []

    def embedded(data_dir):
        made.append(EmbeddedPostgres(data_dir))
        return made[-1]

    yield embedded
    for postgres in made:
        postgres.destroy()


def execute(postgres, sql):
    with psycopg.connect(postgres.url) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchone()[0] if cursor.description else None


def socket_dir(postgres):
    return Path(conninfo_to_dict(postgres.url)["host"])


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_looking_creates_nothing(tmp_path):
    postgres = EmbeddedPostgres(tmp_path / "data")
    assert not postgres.exists
    with pytest.raises(ConfigurationError, match="no embedded database"):
        _ = postgres.url
    postgres.release()
    postgres.stop()
    postgres.destroy()
    assert list(tmp_path.iterdir()) == []


def test_a_new_data_folder_holds_the_database_whatever_the_umask(open_folder, embedded):
    data_dir = open_folder / "new/data"
    umask = os.umask(0o077)
    try:
        with embedded(data_dir) as postgres:
            assert execute(postgres, "SHOW data_directory") == str(data_dir / "postgres/cluster")
            assert mode(socket_dir(postgres)) == 0o700
    finally:
        os.umask(umask)
    assert postgres.exists
    postgres.destroy()
    assert not data_dir.exists()


def test_a_private_data_folder_works_and_stays_private(tmp_path, embedded, caplog):
    tmp_path.chmod(0o700)
    with embedded(tmp_path) as postgres:
        execute(postgres, "CREATE TABLE kept ()")
        place = Path(execute(postgres, "SHOW data_directory")).parent
    with embedded(tmp_path) as postgres:
        assert execute(postgres, "SELECT count(*) FROM kept") == 0

    assert mode(tmp_path) == 0o700
    assert place.parent == (Path("/var/lib/pushadmin-postgres") if IS_ROOT else tmp_path)
    assert (f"kept in {place}" in caplog.text) == IS_ROOT
    postgres.destroy()
    assert not place.exists()
    assert list(tmp_path.iterdir()) == []


def test_a_data_folder_that_is_deleted_and_made_again_is_empty(tmp_path, embedded):
    with embedded(tmp_path / "data") as postgres:
        execute(postgres, "CREATE TABLE old ()")
        place = Path(execute(postgres, "SHOW data_directory")).parent
    shutil.rmtree(tmp_path / "data")
    try:
        assert not postgres.exists
        with postgres:
            assert execute(postgres, "SELECT to_regclass('old')") is None
    finally:
        shutil.rmtree(place, ignore_errors=True)


def test_a_database_that_has_gone_is_not_quietly_replaced(tmp_path):
    (tmp_path / "postgres").symlink_to(tmp_path / "unmounted")
    with pytest.raises(ConfigurationError, match="unmounted, which is gone"):
        EmbeddedPostgres(tmp_path).acquire()


def test_a_file_in_place_of_the_data_folder_is_a_clear_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ConfigurationError, match="Not a directory"):
        EmbeddedPostgres(tmp_path / "file").acquire()


def test_a_half_made_cluster_is_cleared_away(open_folder, embedded):
    half_made = open_folder / "postgres/unfinished-1"
    (half_made / "base").mkdir(parents=True)
    postgres = embedded(open_folder)
    assert not postgres.exists
    with postgres:
        assert not half_made.exists()


def test_a_long_data_folder_gets_a_short_socket_that_nobody_can_take_over(open_folder, embedded):
    with embedded(open_folder / AWKWARD_NAME) as postgres:
        first = socket_dir(postgres)
        assert mode(first) == 0o700
    assert not first.exists()
    with postgres:
        assert socket_dir(postgres) == first

    first.mkdir()
    try:
        first.chmod(0o777)
        with postgres:
            assert socket_dir(postgres) != first
            assert execute(postgres, "SELECT 1") == 1
    finally:
        first.rmdir()


def test_a_copy_of_a_data_folder_runs_beside_the_original(open_folder, embedded):
    with embedded(open_folder / AWKWARD_NAME) as original:
        pass
    subprocess.run(["cp", "-a", original.data_dir, f"{original.data_dir}2"], check=True)
    with original, embedded(Path(f"{original.data_dir}2")) as copy:
        execute(copy, "CREATE TABLE only_in_the_copy ()")
        assert execute(original, "SELECT to_regclass('only_in_the_copy')") is None


def test_another_user_cannot_connect(open_folder, embedded):
    with embedded(open_folder) as postgres:
        owner = Account.owning(socket_dir(postgres))
        stranger = Account(54321, 54321)
        assert owner.uid != 0
        assert not stranger.can_reach(socket_dir(postgres))
        if IS_ROOT:
            ask = (postgres.bin_dir / "psql", "-XAtc", "SELECT 'in'", postgres.url)
            assert owner.run(*ask) == "in\n"
            assert "Permission denied" in stranger.run(*ask)


def test_without_a_postgres_user_root_falls_back_on_nobody(open_folder, embedded, monkeypatch):
    nobody = pwd.getpwnam("nobody")
    monkeypatch.setattr(pwd, "getpwnam", {"nobody": nobody}.__getitem__)
    with embedded(open_folder) as postgres:
        assert socket_dir(postgres).stat().st_uid == (nobody.pw_uid if IS_ROOT else os.geteuid())


AS_AN_ORDINARY_USER = """
import os, sys, psycopg
from pathlib import Path
from pushadmin.database.embedded import EmbeddedPostgres
data_dir, uid, bin_dir, sys.executable = sys.argv[1:]
# Only now, since root's interpreter and libraries may be out of this user's reach.
if os.geteuid() == 0:
    os.setgroups([]); os.setgid(int(uid)); os.setuid(int(uid))
os.environ["PATH"] = bin_dir
with EmbeddedPostgres(Path(data_dir)) as postgres, psycopg.connect(postgres.url) as connection:
    connection.execute("CREATE TABLE IF NOT EXISTS visit (); INSERT INTO visit DEFAULT VALUES")
"""


def test_an_ordinary_user_owns_their_database_even_after_root_has_used_it(open_folder, embedded):
    uid = pwd.getpwnam("nobody").pw_uid if IS_ROOT else os.geteuid()
    home = open_folder / "home"
    home.mkdir(0o700)
    os.chown(home, uid, -1)
    shutil.copytree(Path(pushadmin.__file__).parent, open_folder / "pushadmin")
    postgres = embedded(home / "data")
    python = shutil.which("python3", path=os.defpath) if IS_ROOT else sys.executable
    visit = [sys.executable, "-c", AS_AN_ORDINARY_USER, home / "data", str(uid), postgres.bin_dir, python]

    subprocess.run(visit, cwd=open_folder, check=True)
    with postgres:
        assert execute(postgres, "SHOW data_directory") == str(home / "data/postgres/cluster")
        assert socket_dir(postgres).stat().st_uid == uid
    subprocess.run(visit, cwd=open_folder, check=True)

    with postgres:
        assert execute(postgres, "SELECT count(*) FROM visit") == 2
    assert mode(home / "data") == 0o700
