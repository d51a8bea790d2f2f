"""Bringing the schema up to date, and checking that it is. Nothing here reaches outside `pushadmin`."""

from collections.abc import Iterator
from contextlib import contextmanager

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, text

from pushadmin import resources
from pushadmin.database import functions, shapes
from pushadmin.database.session import SCHEMA, Database
from pushadmin.database.shapes import Shape
from pushadmin.errors import ConfigurationError

OLDEST_POSTGRES = 15
REPAIR = "`pushadmin db repair` adopts the tables as they are, and drops nothing."

ONE_UPGRADE_AT_A_TIME = text("SELECT pg_advisory_xact_lock(hashtextextended('pushadmin.upgrade', 0))")
# So that an app's own function or table can never stand in for one of PostgreSQL's.
OWN_SEARCH_PATH = text("SET LOCAL search_path = pg_catalog, pg_temp")
WRITE_VERSION = text("""
    CREATE TABLE IF NOT EXISTS pushadmin.alembic_version (
        version_num varchar(32) CONSTRAINT alembic_version_pkc PRIMARY KEY
    );
    DELETE FROM pushadmin.alembic_version
""")


def upgrade(database: Database, *, verify: bool = False) -> bool:
    """All of it or none of it. Returns whether there was anything to do.

    A version row that says there is nothing to migrate is believed, unless `verify` is set.
    """
    with _alone(database) as connection:
        return upgrade_on(connection, verify=verify)


def upgrade_on(connection: Connection, *, verify: bool = False) -> bool:
    _require_postgres(connection)
    behind = _revisions(connection) != [_scripts().get_current_head()]
    if (behind or verify) and (complaint := _wrong_version(connection)):
        raise ConfigurationError(complaint)
    if behind:
        # Looked up first, because even IF NOT EXISTS needs the right to create schemas.
        if connection.scalar(text("SELECT to_regnamespace('pushadmin')")) is None:
            connection.execute(text("CREATE SCHEMA pushadmin"))
        config = _config()
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
    return functions.install(connection) or behind


def require_current(database: Database) -> None:
    with database.engine.connect() as connection:
        _require_postgres(connection)
        if _revisions(connection) != [_scripts().get_current_head()] or functions.outdated(connection):
            raise ConfigurationError(
                _wrong_version(connection)
                or "The database's schema is missing or older than this version: run `pushadmin db upgrade`."
            )


def repair(database: Database) -> str | None:
    """Sets the version row to the version that the tables have, and returns it. None: it was right."""
    with _alone(database) as connection:
        if not _wrong_version(connection):
            return None
        found, history = shapes.actual(connection), shapes.by_revision(connection, _scripts())
        if not history:
            raise ConfigurationError("To compare the tables, this role needs TEMPORARY on the database.")
        if _is_from_the_future(_revisions(connection), found, history):
            raise ConfigurationError(_wrong_version(connection))
        revision = _closest(found, history)[0] if found else None
        lost = [part for part in history.get(revision or "", {}) if part not in found]
        if needed := [part for part in lost if part.kind in ("table", "column")]:
            raise ConfigurationError(
                f"The tables are nearest to version {revision}, but the {needed[0]} is missing. Nothing was "
                "changed: restore it from a backup. `pushadmin db check` lists every difference."
            )
        connection.execute(WRITE_VERSION)
        if revision:
            connection.execute(text("INSERT INTO pushadmin.alembic_version VALUES (:r)"), {"r": revision})
        return revision or "none"


def drift(database: Database) -> list[str]:
    """A sentence for each way in which the schema is not what this version would build. Changes nothing."""
    with database.engine.connect() as connection:
        _require_postgres(connection)
        connection.execute(OWN_SEARCH_PATH)
        found, revisions, head = (
            shapes.actual(connection),
            _revisions(connection),
            _scripts().get_current_head(),
        )
        if not found and not revisions:
            return ["The schema is not installed: run `pushadmin db upgrade`."]
        findings = []
        if complaint := _wrong_version(connection):
            findings.append(complaint)
        elif revisions != [head]:
            findings.append(f"The schema is at version {revisions[0]} of {head}: run `pushadmin db upgrade`.")
        history = shapes.by_revision(connection, _scripts())
        if not history:
            findings.append("The tables were not compared: that needs TEMPORARY on a writable database.")
        elif found:
            expected = history[_closest(found, history)[-1]]
            findings += [f"The {part} {how}." for part, how in shapes.differences(found, expected).items()]
        if revisions == [head] and shapes.Part("table", "installed_function", "") in found:
            findings += [
                f"The function pushadmin.{name} {how}: run `pushadmin db upgrade`."
                for name, how in functions.outdated(connection).items()
            ]
        return findings + [
            f"Every role may call pushadmin.{name}: REVOKE ALL ON FUNCTION pushadmin.{name} FROM PUBLIC."
            for name in functions.open_to_public(connection)
        ]


@contextmanager
def _alone(database: Database) -> Iterator[Connection]:
    with database.engine.begin() as connection:
        connection.execute(OWN_SEARCH_PATH)
        connection.execute(ONE_UPGRADE_AT_A_TIME)
        yield connection


def _wrong_version(connection: Connection) -> str | None:
    """What is wrong with the version row, as the tables themselves tell."""
    found, revisions = shapes.actual(connection), _revisions(connection)
    if not revisions:
        return f"pushadmin's tables exist, but their version row is missing. {REPAIR}" if found else None
    said = " and ".join(revisions)
    if not found:
        return f"The version row says {said}, but there are no tables. `pushadmin db repair` clears it."
    history = shapes.by_revision(connection, _scripts())
    if _is_from_the_future(revisions, found, history):
        return f"The database's schema ({said}) is from a newer pushadmin than this one: upgrade pushadmin."
    fitting = _closest(found, history) if history else [one.revision for one in _scripts().walk_revisions()]
    if said in fitting:
        return None
    return f"The version row says {said}, but the tables are those of version {fitting[0]}. {REPAIR}"


def _is_from_the_future(revisions: list[str], found: Shape, history: dict[str, Shape]) -> bool:
    """A later number over tables that are exactly some version of ours is only a wrong row."""
    head = str(_scripts().get_current_head())
    later = any(one.isdecimal() and len(one) == len(head) and one > head for one in revisions)
    return later and found not in history.values()


def _closest(found: Shape, history: dict[str, Shape]) -> list[str]:
    """Oldest first. There are several where a migration changed only data."""
    distances = {revision: len(found.items() ^ shape.items()) for revision, shape in history.items()}
    return [revision for revision, distance in distances.items() if distance == min(distances.values())]


def _require_postgres(connection: Connection) -> None:
    version = int((connection.dialect.server_version_info or (0,))[0])
    if version < OLDEST_POSTGRES:
        raise ConfigurationError(f"pushadmin needs PostgreSQL {OLDEST_POSTGRES} or newer; this is {version}.")


def _revisions(connection: Connection) -> list[str]:
    context = MigrationContext.configure(connection, opts={"version_table_schema": SCHEMA})
    return sorted(context.get_current_heads())


def _scripts() -> ScriptDirectory:
    return ScriptDirectory.from_config(_config())


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(resources.folder("migrations")).replace("%", "%%"))
    return config
