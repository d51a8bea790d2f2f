"""What the outbox adds to a commit, and how soon the provider has the push."""

import random
import statistics
import time
from uuid import uuid4

import psycopg

import pushadmin
from benchmarks.report import say, verdict
from benchmarks.rig import Rig, percentile
from tests.support.waiting import wait_until

ORDERS = (
    "CREATE TABLE orders (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, key text UNIQUE, note text)"
)
INSERT = "INSERT INTO orders (key, note) VALUES (%s, 'Two bags')"
ENQUEUE = "SELECT pushadmin.enqueue(key => %s, title => 'New order', recipients => ARRAY['person-0000001'])"
TRANSACTIONS = {
    "an order alone": [INSERT],
    "with five more inserts": [INSERT] * 6,
    "with an enqueue": [INSERT, ENQUEUE],
}
ALERTS = 200


def outbox(scale):
    with Rig() as rig, psycopg.connect(rig.postgres.url) as connection:
        rig.add_people(1000)
        with rig.running():
            latencies = alert_latencies(rig)
        connection.execute(ORDERS)
        seconds = {name: [] for name in TRANSACTIONS}
        for _ in range(int(3000 * scale)):
            for name, statements in TRANSACTIONS.items():
                keys, began = [uuid4().hex for _ in statements], time.perf_counter()
                for statement, key in zip(statements, keys, strict=True):
                    connection.execute(statement, [key])
                connection.commit()
                seconds[name].append(time.perf_counter() - began)
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    say(
        "A transaction, median",
        ", ".join(f"{name} {median * 1e6:,.0f} µs" for name, median in medians.items()),
    )
    alone, inserts, enqueue = medians.values()
    verdict("An enqueue, in plain inserts", 5 * (enqueue - alone) / (inserts - alone), at_most=5)
    say("Commit to provider, median", f"{statistics.median(latencies) * 1000:.0f} ms")
    verdict("Commit to provider, p99 in ms", percentile(latencies, 0.99) * 1000, at_most=250)


def alert_latencies(rig):
    """Until the request has arrived, so without the simulator's own wait."""
    person, chance, committed = uuid4().hex, random.Random(1), {}
    token = f"alerts:APA91b{person.upper()}"
    with psycopg.connect(rig.postgres.url, autocommit=True) as connection:
        pushadmin.register_device(connection, person, token, provider="fcm")
        for number in range(ALERTS + 1):
            pushadmin.enqueue(connection, key=f"{person}:{number}", title=str(number), recipients=[person])
            committed[str(number)] = time.time()
            # The first pays for the connection and the access token.
            time.sleep(chance.uniform(0, 0.12) if number else 1)
    pushes = wait_until(lambda: len(got := rig.simulator.received(token)) > ALERTS and got)
    return [push["at"] - committed[push["title"]] for push in pushes if push["title"] != "0"]
