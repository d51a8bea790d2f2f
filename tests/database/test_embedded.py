"""The embedded server's life: shared by processes, through races, signals and crashes."""

import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

from pushadmin.database.embedded import EmbeddedPostgres
from pushadmin.errors import ConfigurationError

PRELUDE = """
import os, signal, sys, psycopg
from pathlib import Path
from pushadmin.database.embedded import EmbeddedPostgres
postgres = EmbeddedPostgres(Path(sys.argv[1]))
def say(text): print(text, flush=True)
def query(sql): return psycopg.connect(postgres.url).execute(sql).fetchone()[0]
"""
HOLD_UNTIL_TOLD = """
with postgres:
    say(query("SELECT pg_postmaster_start_time()"))
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def shared_data_dir(tmp_path_factory):
    postgres = EmbeddedPostgres(tmp_path_factory.mktemp("data"))
    with postgres:
        query(postgres, "CREATE TABLE note (text text)")
    yield postgres.data_dir
    postgres.destroy()


@pytest.fixture
def postgres(shared_data_dir):
    postgres = EmbeddedPostgres(shared_data_dir)
    yield postgres
    postgres.release()
    postgres.stop()


@pytest.fixture
def fresh(tmp_path):
    postgres = EmbeddedPostgres(tmp_path / "data")
    yield postgres
    postgres.destroy()


@pytest.fixture
def spawn():
    """Runs a script as a shell runs a job: in a process group of its own."""
    processes = []

    def spawn(postgres, script, **variables):
        process = subprocess.Popen(
            [sys.executable, "-c", PRELUDE + script, postgres.data_dir],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | variables,
            process_group=0,
        )
        processes.append(process)
        return process

    yield spawn
    for process in processes:
        with process:
            process.kill()


def query(postgres, sql, *values):
    with psycopg.connect(postgres.url) as connection:
        cursor = connection.execute(sql, values)
        return cursor.fetchone()[0] if cursor.description else None


def pid_file(postgres):
    return postgres.data_dir / "postgres/cluster/postmaster.pid"


def server_pid(postgres):
    return int(pid_file(postgres).read_text().split()[0])


def ps(column, pid):
    return subprocess.run(
        ["ps", "-o", f"{column}=", "-p", str(pid)], capture_output=True, text=True
    ).stdout.strip()


def is_alive(pid):
    return ps("stat", pid)[:1] not in ("", "Z")


def wait_until_gone(*pids):
    deadline = time.monotonic() + 60
    while any(map(is_alive, pids)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def finish(process):
    output, _ = process.communicate(timeout=60)
    assert process.returncode == 0
    return output.split()


def test_the_last_user_out_stops_the_server(postgres, spawn):
    starter = spawn(postgres, HOLD_UNTIL_TOLD)
    assert starter.stdout.readline()
    postgres.acquire()
    server = server_pid(postgres)
    keeper = int(ps("ppid", server))

    finish(starter)
    assert query(postgres, "SELECT 1") == 1

    postgres.release()
    assert not is_alive(server)
    wait_until_gone(keeper)


def test_releasing_twice_does_not_speak_for_another_user(postgres):
    with postgres:
        with EmbeddedPostgres(postgres.data_dir) as other:
            other.acquire()
        other.release()
        assert query(postgres, "SELECT 1") == 1
    assert not pid_file(postgres).exists()


def test_racing_first_starts_make_one_server(fresh, spawn):
    racers = [spawn(fresh, "say('set'); sys.stdin.readline()" + HOLD_UNTIL_TOLD) for _ in range(4)]
    assert [racer.stdout.readline() for racer in racers] == ["set\n"] * 4
    for racer in racers:
        print(file=racer.stdin, flush=True)

    [start_time] = {racer.stdout.readline() for racer in racers}
    assert start_time
    for racer in racers:
        finish(racer)
    assert not pid_file(fresh).exists()


def test_commands_that_come_and_go_never_stop_it_under_each_other(postgres, spawn):
    script = "for _ in range(6):\n    with postgres: say(query('SELECT 1 FROM pg_sleep(0.02)'))"
    commands = [spawn(postgres, script) for _ in range(3)]
    assert [finish(command) for command in commands] == [["1"] * 6] * 3
    assert not pid_file(postgres).exists()


def test_a_forked_child_may_release_or_acquire(postgres, spawn):
    script = """
with postgres:
    for steps in ([postgres.release], [postgres.acquire, postgres.release]):
        if os.fork() == 0:
            for step in steps:
                step()
            os._exit(0)
        say(os.wait()[1])
        say(query("SELECT 'up'"))
"""
    assert finish(spawn(postgres, script)) == ["0", "up", "0", "up"]
    assert not pid_file(postgres).exists()


def test_a_forked_child_keeps_the_server_after_its_parent_has_left(postgres, spawn):
    script = """
with postgres:
    if os.fork() == 0:
        sys.stdin.read()
        say(query("SELECT 'up'"))
        os._exit(0)
"""
    parent = spawn(postgres, script)
    parent.wait(60)
    server = server_pid(postgres)
    assert finish(parent) == ["up"]
    wait_until_gone(server)


def test_it_works_in_a_process_that_reaps_every_child_as_gunicorn_does(fresh, spawn):
    script = """
def reap(*_):
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        pass
signal.signal(signal.SIGCHLD, reap)
with postgres:
    say(query("SELECT 'up'"))
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        say("childless")
"""
    assert finish(spawn(fresh, script)) == ["up", "childless"]
    assert not pid_file(fresh).exists()


def test_ctrl_c_leaves_the_server_up_until_we_have_drained(postgres, spawn):
    script = """
with postgres:
    connection = psycopg.connect(postgres.url)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    say("running")
    signal.sigwait([signal.SIGINT])
    say(connection.execute("SELECT 'drained' FROM pg_sleep(0.3)").fetchone()[0])
"""
    job = spawn(postgres, script)
    assert job.stdout.readline() == "running\n"
    server = server_pid(postgres)
    assert os.getsid(server) != os.getsid(job.pid)

    os.killpg(job.pid, signal.SIGINT)
    assert finish(job) == ["drained"]
    assert not is_alive(server)


def test_the_server_inherits_none_of_our_descriptors(postgres):
    reader, writer = os.pipe()
    os.set_inheritable(writer, True)
    with postgres, open(reader, "rb") as pipe:
        os.close(writer)
        assert select.select([pipe], [], [], 10)[0]
        assert pipe.read() == b""


def test_the_server_does_not_outlive_a_killed_user(postgres, spawn):
    user = spawn(postgres, HOLD_UNTIL_TOLD)
    assert user.stdout.readline()
    server = server_pid(postgres)
    keeper = int(ps("ppid", server))
    user.kill()
    wait_until_gone(server, keeper)

    with postgres:
        assert query(postgres, "SELECT 1") == 1


def test_a_start_may_follow_a_killed_user_at_once(postgres, spawn):
    user = spawn(postgres, HOLD_UNTIL_TOLD)
    assert user.stdout.readline()
    user.kill()
    with postgres:
        assert query(postgres, "SELECT 'up' FROM pg_sleep(1.5)") == "up"


def test_what_was_committed_survives_a_killed_server(postgres):
    with postgres:
        url = postgres.url
        query(postgres, "INSERT INTO note VALUES ('before the crash')")
        killed = server_pid(postgres)
        os.kill(killed, signal.SIGKILL)
        wait_until_gone(killed)

        postgres.start()
        assert postgres.url == url
        assert query(postgres, "SELECT count(*) FROM note WHERE text = 'before the crash'") == 1


def test_a_dead_servers_process_id_may_belong_to_someone_else_by_now(postgres):
    with postgres:
        left_behind = pid_file(postgres).read_text().splitlines(keepends=True)
    owner = pid_file(postgres).parent.stat().st_uid
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=owner) as bystander:
        pid_file(postgres).write_text("".join([f"{bystander.pid}\n", *left_behind[1:]]))
        os.chown(pid_file(postgres), owner, -1)
        postgres.stop()
        with postgres:
            assert query(postgres, "SELECT 1") == 1
        assert bystander.poll() is None


def test_the_server_is_still_stopped_if_its_keeper_was_killed(postgres):
    with postgres:
        server = server_pid(postgres)
        os.kill(int(ps("ppid", server)), signal.SIGKILL)
        assert query(postgres, "SELECT 1") == 1
    wait_until_gone(server)


def test_it_can_be_restarted_under_its_users(postgres):
    with postgres:
        url = postgres.url
        postgres.stop()
        with pytest.raises(psycopg.OperationalError):
            psycopg.connect(url)
        postgres.start()
        psycopg.connect(url).close()


def test_a_deleted_socket_is_made_again(postgres):
    with postgres:
        Path(query(postgres, "SHOW unix_socket_directories"), ".s.PGSQL.5432").unlink()
        postgres.start()
        assert query(postgres, "SELECT 1") == 1


def test_a_server_that_cannot_start_says_why(postgres):
    overrides = postgres.data_dir / "postgres/cluster/postgresql.auto.conf"
    overrides.write_text("wal_level = minimal\n")
    try:
        with pytest.raises(ConfigurationError, match=r"did not start: .*wal_level.*server\.log"):
            postgres.acquire()
    finally:
        overrides.write_text("")


def test_it_is_durable_and_off_the_network(postgres):
    with postgres:
        for setting in ("fsync", "synchronous_commit", "full_page_writes"):
            assert query(postgres, f"SHOW {setting}") == "on"
        assert query(postgres, "SHOW listen_addresses") == ""


def test_the_servers_log_quotes_neither_rows_nor_statements(postgres):
    with postgres, suppress(psycopg.errors.UniqueViolation):
        query(postgres, "CREATE TEMP TABLE t (t text UNIQUE); INSERT INTO t VALUES ('sample'), ('sample')")
    log = (postgres.data_dir / "postgres/server.log").read_text()
    assert "duplicate key" in log
    assert "sample" not in log


def test_the_locale_and_libpq_variables_change_nothing(fresh, spawn):
    script = """
with postgres:
    say(query("SELECT current_database() || ' ' || current_setting('server_encoding')"))
    say(query("SELECT lower(chr(1046)) = chr(1078)"))
    say(query("SHOW transaction_read_only"))
"""
    variables = {
        "LC_ALL": "xx_XX.KOI8-R",
        "PGDATA": "/nonexistent",
        "PGPORT": "1",
        "PGSERVICE": "missing",
        "PGCLIENTENCODING": "nonsense",
        "PGOPTIONS": "-c default_transaction_read_only=on",
    }
    assert finish(spawn(fresh, script, **variables)) == ["pushadmin", "UTF8", "True", "off"]
