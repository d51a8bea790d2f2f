"""Races with a known order, on two real connections."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.database import Sql
from tests.support.waiting import wait_until

BLOCKED = """
    SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'
"""


def overtake(database, first, second):
    """Starts `second` while `first` is uncommitted, and sees it wait. Returns or raises what it then does."""

    def run_second():
        with database.transaction() as session:
            return second(session)

    with ThreadPoolExecutor(1) as pool:
        with database.transaction() as session:
            first(session)
            session.flush()
            later = pool.submit(run_second)
            wait_until(lambda: later.done() or Sql(database).one(BLOCKED))
            assert not later.done(), "it did not wait"
        return later.result()
