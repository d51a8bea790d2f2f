from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from pushadmin.database import schema
from pushadmin.database.session import Database
from pushadmin.errors import ConfigurationError
from tests.support.database import Sql
from tests.support.factories import add_people

OUTSIDE = """
    SELECT relname::text FROM pg_class WHERE relnamespace = 'public'::regnamespace
    UNION ALL SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace
    UNION ALL SELECT extname FROM pg_extension
    UNION ALL SELECT version_num FROM public.alembic_version ORDER BY 1
"""


def test_installing_twice_at_once_beside_an_app_touches_nothing_of_its_own(empty_database_url):
    with closing(Database(empty_database_url)) as database, ThreadPoolExecutor(2) as pool:
        sql = Sql(database)
        sql("CREATE TABLE alembic_version AS SELECT 'abc123' AS version_num; CREATE TABLE message (id int)")
        before = sql(OUTSIDE)
        with pytest.raises(ConfigurationError, match="pushadmin db upgrade"):
            schema.require_current(database)
        assert sorted(pool.map(schema.upgrade, [database] * 2)) == [False, True]
        assert (sql(OUTSIDE), schema.drift(database)) == (before, [])


@pytest.mark.parametrize(
    "damage",
    [
        "DROP TABLE pushadmin.alembic_version",
        "DELETE FROM pushadmin.alembic_version",
        "UPDATE pushadmin.alembic_version SET version_num = '0001'",
        "UPDATE pushadmin.alembic_version SET version_num = 'abc123'",
    ],
)
def test_a_wrong_version_row_is_named_and_repaired_with_nothing_dropped(database, sql, damage):
    add_people(database, 3)
    sql(damage)
    with pytest.raises(ConfigurationError, match="pushadmin db repair"):
        schema.upgrade(database, verify=True)
    schema.repair(database)
    schema.upgrade(database, verify=True)
    assert (sql.count("device"), schema.drift(database)) == (3, [])


def test_drift_is_reported(database, sql):
    sql("DROP INDEX pushadmin.delivery_high; GRANT EXECUTE ON FUNCTION pushadmin.enqueue TO PUBLIC")
    index, grant = schema.drift(database)
    assert ("delivery_high" in index, "pushadmin.enqueue" in grant) == (True, True)


def test_an_upgrade_keeps_grants_and_leaves_no_old_overload(database, sql):
    sql("""
        DROP FUNCTION pushadmin.cancel_message;
        CREATE FUNCTION pushadmin.cancel_message(old integer) RETURNS void LANGUAGE sql AS 'SELECT 42';
        GRANT EXECUTE ON FUNCTION pushadmin.cancel_message TO pg_monitor
    """)
    assert schema.upgrade(database)
    allowed = "SELECT has_function_privilege('pg_monitor', 'pushadmin.cancel_message'::regproc, 'EXECUTE')"
    assert (sql(allowed), schema.drift(database)) == ([(True,)], [])
