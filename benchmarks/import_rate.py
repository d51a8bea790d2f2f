"""How fast `pushadmin import` is, and how much memory it takes, at two sizes of file.

    python -m benchmarks.import_rate [--rows 100000 1000000] [--format own|onesignal|xlsx]

Each size gets a new embedded database. The yardstick is the least that any importer must do: a bare COPY of
the same people and devices into the same tables, with nothing checked.
"""

import argparse
import base64
import csv
import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import openpyxl
import psycopg

from pushadmin.database import schema
from pushadmin.database.embedded import EmbeddedPostgres
from pushadmin.database.session import Database
from pushadmin.providers.contract import fingerprint

OWN_HEADER = ["recipient_id", "token", "provider", "platform", "locale", "timezone", "plan", "last_order"]
ONESIGNAL_HEADER = [
    *("id", "identifier", "language", "timezone", "device_type", "tags", "last_active", "created_at"),
    *("invalid_identifier", "external_user_id", "timezone_id"),
]
FILE_NAMES = {"own": "people.csv", "onesignal": "people.csv.gz", "xlsx": "people.xlsx"}
# A process of its own starts the command, since a child's peak memory begins at its parent's.
MEASURE = """
import json, resource, subprocess, sys
report = json.loads(subprocess.check_output(sys.argv[1:]))
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([report, usage.ru_utime + usage.ru_stime, usage.ru_maxrss]))
"""


class Run(NamedTuple):
    report: dict[str, int]
    seconds: float
    own_cpu: float
    server_cpu: float
    peak_mb: float


def sample_people(count: int) -> Iterator[list[str]]:
    """Ids and tokens are random, which is the worst order for an index."""
    chance = random.Random(1)
    for _ in range(count):
        secret = base64.urlsafe_b64encode(chance.randbytes(117)).decode()
        yield [
            str(uuid.UUID(int=chance.getrandbits(128))),
            f"{secret[:22]}:APA91b{secret[22:]}",
            *("fcm", "android", "en-GB", "Europe/London"),
            chance.choice(("free", "pro")),
            f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
        ]


def write_file(path: Path, kind: str, count: int) -> None:
    if kind == "xlsx":
        workbook = openpyxl.Workbook(write_only=True)
        sheet = workbook.create_sheet()
        sheet.append(OWN_HEADER)
        for row in sample_people(count):
            sheet.append(row)
        workbook.save(path)
    elif kind == "onesignal":
        with gzip.open(path, "wt", newline="", compresslevel=1) as file:
            writer = csv.writer(file)
            writer.writerow(ONESIGNAL_HEADER)
            for person, token, _, _, locale, zone, plan, day in sample_people(count):
                tags, at = json.dumps({"plan": plan, "last_order": day}), f"{day} 10:00:00"
                writer.writerow([person[::-1], token, locale, 0, 1, tags, at, at, "f", person, zone])
    else:
        with path.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(OWN_HEADER)
            writer.writerows(sample_people(count))


def server_cpu(folder: Path) -> float:
    """Of the server's processes that have ended, as connections' do. It needs Linux's /proc."""
    time.sleep(0.5)
    pid = (folder / "postgres/cluster/postmaster.pid").read_text().split()[0]
    stat = Path(f"/proc/{pid}/stat")
    if not stat.exists():
        return float("nan")
    return sum(map(int, stat.read_text().rpartition(")")[2].split()[13:15])) / os.sysconf("SC_CLK_TCK")


def run_import(folder: Path, url: str, path: Path, *options: str) -> Run:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PUSHADMIN_")}
    command = [sys.executable, "-m", "pushadmin", "import", str(path), "--json", *options]
    cpu, started = server_cpu(folder), time.perf_counter()
    output = subprocess.check_output(
        [sys.executable, "-c", MEASURE, *command],
        env=environment | {"PUSHADMIN_DATABASE_URL": url},
        cwd=folder,
    )
    seconds = time.perf_counter() - started
    report, own_cpu, peak = json.loads(output)
    return Run(
        report,
        seconds,
        own_cpu,
        server_cpu(folder) - cpu,
        peak / (2**20 if sys.platform == "darwin" else 2**10),
    )


def bare_copy(url: str, folder: Path, count: int) -> float:
    tables = {
        "recipient (id, locale, timezone, attributes)": folder / "recipients.tsv",
        "device (recipient_id, app, token, fingerprint, provider, platform)": folder / "devices.tsv",
    }
    people_path, devices_path = tables.values()
    with people_path.open("w") as people, devices_path.open("w") as devices:
        for person, token, provider, platform, locale, zone, plan, day in sample_people(count):
            print(person, locale, zone, json.dumps({"plan": plan, "last_order": day}), sep="\t", file=people)
            print(person, "default", token, fingerprint(token), provider, platform, sep="\t", file=devices)
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("TRUNCATE pushadmin.recipient, pushadmin.device")
        started = time.perf_counter()
        for table, path in tables.items():
            with (
                connection.cursor().copy(f"COPY pushadmin.{table} FROM STDIN") as copy,
                path.open("rb") as file,
            ):
                while data := file.read(2**16):
                    copy.write(data)
        return time.perf_counter() - started


def measure(kind: str, count: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder, postgres = Path(name), EmbeddedPostgres(Path(name))
        path = folder / FILE_NAMES[kind]
        write_file(path, kind, count)
        try:
            postgres.acquire()
            with closing(Database(postgres.url)) as database:
                schema.upgrade(database)
            runs = {
                "import": run_import(folder, postgres.url, path),
                "dry run": run_import(folder, postgres.url, path, "--dry-run"),
                "import again": run_import(folder, postgres.url, path),
            }
            yardstick = bare_copy(postgres.url, folder, count)
        finally:
            postgres.destroy()
    if (
        not runs["import"].report["devices_added"]
        == runs["import again"].report["devices_unchanged"]
        == count
    ):
        sys.exit(f"Not every row was imported: {runs['import'].report}")
    print(f"{count:,} rows; a bare COPY takes {yardstick:.1f} s")
    for title, run in runs.items():
        print(
            f"  {title:<13}{run.seconds:6.1f} s {count / run.seconds:7,.0f} rows/s "
            f"{run.seconds / yardstick:5.1f} x COPY   CPU {run.own_cpu:.1f} s + {run.server_cpu:.1f} s in "
            f"PostgreSQL   peak {run.peak_mb:.0f} MB"
        )
    return runs["import"].peak_mb


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--format", choices=FILE_NAMES, default="own")
    arguments = parser.parse_args()
    peaks = [measure(arguments.format, count) for count in arguments.rows]
    if len(peaks) > 1:
        rows = arguments.rows[-1] / arguments.rows[0]
        print(f"{rows:g} times the rows took {peaks[-1] / peaks[0]:.2f} times the memory")


if __name__ == "__main__":
    main()
