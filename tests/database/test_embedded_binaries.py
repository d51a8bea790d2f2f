"""Where PostgreSQL's programs come from."""

import os
import sys
import tempfile
from pathlib import Path

import psycopg
import pytest

from pushadmin.database.embedded import EmbeddedPostgres, binaries
from pushadmin.errors import ConfigurationError


@pytest.fixture
def open_folder():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()


@pytest.fixture
def postgres(open_folder, monkeypatch):
    monkeypatch.setattr(binaries, "_cache_folder", lambda: open_folder / "cache")
    postgres = EmbeddedPostgres(open_folder / "data")
    yield postgres
    postgres.destroy()


@pytest.fixture
def bare_system(open_folder, monkeypatch):
    monkeypatch.setenv("PATH", str(open_folder / "on-path"))
    monkeypatch.setattr(binaries, "OFF_PATH", (f"{open_folder}/installed-*",))


@pytest.fixture
def no_rattler(monkeypatch):
    monkeypatch.setitem(sys.modules, "rattler", None)


def pretend_to_install(folder, version):
    folder.mkdir()
    for name in ("postgres", "initdb"):
        (folder / name).write_text(f"#!/bin/sh\necho '{name} (PostgreSQL) {version}'\n")
        (folder / name).chmod(0o755)
    return folder


def pretend_a_cluster_of(postgres, major):
    cluster = postgres.data_dir / "postgres/cluster"
    cluster.mkdir(parents=True)
    (cluster / "PG_VERSION").write_text(f"{major}\n")


def running_major(postgres):
    with psycopg.connect(postgres.url) as connection:
        assert connection.execute("SELECT lower('Ж')").fetchone() == ("ж",)
        return connection.info.server_version // 10000


def test_the_systems_postgresql_is_used(postgres, open_folder, no_rattler):
    if not any(binaries._system_folders()):
        pytest.skip("This system has no PostgreSQL installed.")
    with postgres:
        assert running_major(postgres) >= 15
    assert not (open_folder / "cache").exists()


@pytest.mark.timeout(400)
def test_without_one_conda_forges_is_fetched_once(postgres, open_folder, bare_system, monkeypatch):
    left_by_an_interrupted_fetch = open_folder / f"cache/postgresql-{binaries.FETCHED_MAJOR}/bin"
    left_by_an_interrupted_fetch.mkdir(parents=True)
    (left_by_an_interrupted_fetch / "postgres").touch()
    umask = os.umask(0o077)
    try:
        with postgres:
            assert running_major(postgres) == binaries.FETCHED_MAJOR
    finally:
        os.umask(umask)
    assert postgres.bin_dir.is_relative_to(open_folder / "cache")

    monkeypatch.setitem(sys.modules, "rattler", None)
    pretend_to_install(open_folder / "on-path", "99.1")
    with postgres:
        assert running_major(postgres) == binaries.FETCHED_MAJOR


def test_a_new_cluster_takes_what_is_on_the_path_or_else_the_newest(postgres, open_folder, bare_system):
    pretend_to_install(open_folder / "installed-15", "15.2")
    newest = pretend_to_install(open_folder / "installed-16", "16.4 (Debian 16.4-1)")
    assert postgres.bin_dir == newest
    on_path = pretend_to_install(open_folder / "on-path", "15.8")
    assert postgres.bin_dir == on_path


def test_an_existing_cluster_gets_its_own_major_version(postgres, open_folder, bare_system):
    pretend_to_install(open_folder / "on-path", "18.0")
    own = pretend_to_install(open_folder / "installed-16", "16.4")
    pretend_a_cluster_of(postgres, 16)
    assert postgres.bin_dir == own


def test_a_cluster_whose_version_is_missing_names_it(postgres, open_folder, bare_system, no_rattler):
    pretend_to_install(open_folder / "on-path", "18.0")
    pretend_a_cluster_of(postgres, 16)
    with pytest.raises(ConfigurationError, match="PostgreSQL 16, which made this database, is not installed"):
        postgres.acquire()


def test_with_only_an_old_one_the_error_names_every_way_out(postgres, open_folder, bare_system, no_rattler):
    pretend_to_install(open_folder / "on-path", "14.9")
    with pytest.raises(ConfigurationError, match=r"15 or newer.*\[postgres\].*PUSHADMIN_DATABASE_URL"):
        postgres.acquire()
    assert not postgres.exists


def test_a_failed_fetch_is_one_clear_line(postgres, bare_system, monkeypatch):
    async def fail(*arguments, **options):
        raise RuntimeError("no route\nto the channel")

    monkeypatch.setattr("rattler.solve", fail)
    with pytest.raises(ConfigurationError, match=r"conda-forge failed \(no route to the channel\)"):
        postgres.acquire()


def test_an_initdb_that_fails_leaves_no_cluster_even_if_it_seems_to_exit_well(
    postgres, open_folder, bare_system
):
    folder = pretend_to_install(open_folder / "on-path", "16.4")
    (folder / "initdb").write_text("#!/bin/sh\necho 'initdb: error: No space left on device'\n")
    with pytest.raises(ConfigurationError, match=r"Cannot create a database .*: No space left on device"):
        postgres.acquire()
    assert not postgres.exists
