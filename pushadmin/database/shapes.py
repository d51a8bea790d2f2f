"""What the schema's tables look like, and what they would look like after each migration."""

import re
from typing import Any, NamedTuple

from alembic.operations import Operations
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, event, text

PARTS = text("""
    WITH tables AS (
        SELECT oid, relname FROM pg_class
        WHERE relnamespace = CASE WHEN :rehearsed THEN pg_my_temp_schema()
                                  ELSE to_regnamespace('pushadmin') END
          AND relkind IN ('r', 'p') AND relname <> 'alembic_version'
    )
    SELECT 'table', relname::text, '', '' FROM tables
    UNION ALL
    SELECT 'column', relname, attname::text, concat_ws(
        ' ', format_type(atttypid, atttypmod), CASE WHEN attnotnull THEN 'NOT NULL' END,
        CASE WHEN attidentity <> '' THEN 'AS IDENTITY' END, 'DEFAULT ' || pg_get_expr(adbin, adrelid))
    FROM tables JOIN pg_attribute ON attrelid = tables.oid AND attnum > 0 AND NOT attisdropped
    LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
    UNION ALL
    SELECT 'index', t.relname, i.relname::text,
           pg_get_indexdef(indexrelid) || CASE WHEN indisvalid THEN '' ELSE ' INVALID' END
    FROM tables t JOIN pg_index ON indrelid = t.oid JOIN pg_class i ON i.oid = indexrelid
    UNION ALL
    -- By name alone: a dump and restore rewrites the text of a check.
    SELECT 'constraint', relname, conname::text, ''
    FROM tables JOIN pg_constraint ON conrelid = tables.oid AND contype IN ('c', 'f', 'x')
""")
MAY_REHEARSE = text("""
    SELECT has_database_privilege(current_database(), 'TEMPORARY')
       AND NOT current_setting('transaction_read_only')::boolean
""")


class Part(NamedTuple):
    kind: str
    table: str
    name: str

    def __str__(self) -> str:
        return (
            f"{self.kind} {self.name} of pushadmin.{self.table}"
            if self.name
            else f"table pushadmin.{self.table}"
        )


Shape = dict[Part, str]


def actual(connection: Connection) -> Shape:
    return _read(connection, rehearsed=False)


def by_revision(connection: Connection, scripts: ScriptDirectory) -> dict[str, Shape]:
    """Oldest first, or nothing if the role may not make temporary tables.

    It runs the migrations on those and rolls back, so there is no second description to keep in step.
    """
    if not connection.scalar(MAY_REHEARSE):
        return {}
    shapes = {}
    with connection.begin_nested() as rehearsal, Operations.context(MigrationContext.configure(connection)):
        for script in reversed(list(scripts.walk_revisions())):
            event.listen(connection, "before_cursor_execute", _redirect, retval=True)
            try:
                script.module.upgrade()
            finally:
                event.remove(connection, "before_cursor_execute", _redirect)
            shapes[script.revision] = _read(connection, rehearsed=True)
        rehearsal.rollback()
    return shapes


def differences(found: Shape, expected: Shape) -> dict[Part, str]:
    """A table that is missing or extra stands for all of its parts."""
    changed = {part: "is missing" for part in expected if part not in found}
    changed |= {part: "is not one of pushadmin's" for part in found if part not in expected}
    changed |= {
        part: f"is `{found[part]}` and should be `{definition}`"
        for part, definition in expected.items()
        if found.get(part, definition) != definition
    }
    return {
        part: changed[part]
        for part in sorted(changed)
        if part.kind == "table" or Part("table", part.table, "") not in changed
    }


def _read(connection: Connection, *, rehearsed: bool) -> Shape:
    return {
        Part(kind, table, name): re.sub(r"\b(pushadmin|pg_temp(_\d+)?)\.", "", definition)
        for kind, table, name, definition in connection.execute(PARTS, {"rehearsed": rehearsed})
    }


def _redirect(_connection: Any, _cursor: Any, statement: str, parameters: Any, *_: Any) -> tuple[str, Any]:
    return re.sub(r"\bpushadmin\.", "pg_temp.", statement).replace("UNLOGGED TABLE", "TABLE"), parameters
