"""Drains no-op jobs with PgQueuer, on asyncpg and uvloop. Enqueueing is outside the measurement."""

import os

import asyncpg
import harness
import uvloop
from pgqueuer import AsyncpgDriver, Queries, QueueManager
from pgqueuer.types import QueueExecutionMode


async def fill(count):
    connection = await asyncpg.connect(os.environ["DATABASE_URL"])
    queries = Queries(AsyncpgDriver(connection))
    await queries.uninstall()
    await queries.install()
    await queries.enqueue(["nothing"] * count, [None] * count, [0] * count)
    await connection.execute("ANALYZE pgqueuer")
    await connection.close()


async def drain(batch_size):
    connection = await asyncpg.connect(os.environ["DATABASE_URL"])
    manager, done = QueueManager(Queries(AsyncpgDriver(connection))), 0

    @manager.entrypoint("nothing")
    async def nothing(job):
        nonlocal done
        done += 1

    await manager.run(batch_size=batch_size, mode=QueueExecutionMode.drain)
    await connection.close()
    return done


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("batch_size", type=int)
    arguments = parser.parse_args()
    uvloop.run(fill(arguments.count))
    harness.report(lambda: uvloop.run(drain(arguments.batch_size)))


if __name__ == "__main__":
    main()
