"""Bringing the schema up to date, and checking that it is.

Tables change through Alembic's migrations. SQL functions hold no data, so each is simply installed
again from its `.sql` file when that has changed.
"""

import hashlib

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, text

from pushadmin import resources
from pushadmin.database.session import SCHEMA, Database
from pushadmin.errors import ConfigurationError

OLDEST_POSTGRES = 15

ONE_UPGRADE_AT_A_TIME = text("SELECT pg_advisory_xact_lock(hashtextextended('pushadmin.upgrade', 0))")
NOTE_FUNCTION = text("""
    INSERT INTO pushadmin.installed_function VALUES (:name, :digest)
    ON CONFLICT (name) DO UPDATE SET digest = excluded.digest
""")


def upgrade(database: Database) -> bool:
    """All of it or none of it. Returns whether there was anything to do."""
    with database.engine.begin() as connection:
        connection.execute(ONE_UPGRADE_AT_A_TIME)
        if _is_current(connection):
            return False
        # Looked up first, because even IF NOT EXISTS needs the right to create schemas.
        if connection.scalar(text("SELECT to_regnamespace('pushadmin')")) is None:
            connection.execute(text("CREATE SCHEMA pushadmin"))
        config = _config()
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
        # They call each other, and are installed in no particular order.
        connection.execute(text("SET LOCAL check_function_bodies = off"))
        for name, source in _stale_functions(connection).items():
            connection.execution_options(no_parameters=True).exec_driver_sql(source)
            connection.execute(NOTE_FUNCTION, {"name": name, "digest": _digest(source)})
    return True


def require_current(database: Database) -> None:
    with database.engine.connect() as connection:
        if not _is_current(connection):
            raise ConfigurationError(
                "The database's schema is missing or older than this pushadmin: run `pushadmin db upgrade`."
            )


def _is_current(connection: Connection) -> bool:
    version = int((connection.dialect.server_version_info or (0,))[0])
    if version < OLDEST_POSTGRES:
        raise ConfigurationError(f"pushadmin needs PostgreSQL {OLDEST_POSTGRES} or newer; this is {version}.")
    scripts = ScriptDirectory.from_config(_config())
    context = MigrationContext.configure(connection, opts={"version_table_schema": SCHEMA})
    revision = context.get_current_revision()
    if revision and revision not in {script.revision for script in scripts.walk_revisions()}:
        raise ConfigurationError(
            f"The database's schema ({revision}) is from a newer pushadmin than this one: upgrade pushadmin."
        )
    return revision == scripts.get_current_head() and not _stale_functions(connection)


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(resources.folder("migrations")).replace("%", "%%"))
    return config


def _stale_functions(connection: Connection) -> dict[str, str]:
    installed = set(connection.execute(text("SELECT name, digest FROM pushadmin.installed_function")))
    sources = {file.stem: file.read_text("utf-8") for file in sorted(resources.PACKAGE.glob("*/*.sql"))}
    return {name: source for name, source in sources.items() if (name, _digest(source)) not in installed}


def _digest(source: str) -> str:
    return hashlib.sha256(source.encode()).hexdigest()
