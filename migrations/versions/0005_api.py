"""API keys, and what has happened to each person's devices."""

from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE pushadmin.api_key (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            name text NOT NULL,
            digest bytea NOT NULL UNIQUE,
            hint text NOT NULL,  -- the key's first characters, to tell which is which
            scopes text[] NOT NULL,
            created_by text NOT NULL,
            created_at timestamptz NOT NULL DEFAULT now(),
            last_used_at timestamptz,
            revoked_at timestamptz
        );
        CREATE UNIQUE INDEX api_key_name ON pushadmin.api_key (name) WHERE revoked_at IS NULL;

        -- A device that is disabled now says so itself; that becomes an event when it registers again.
        CREATE TABLE pushadmin.device_event (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            recipient_id text COLLATE "C" NOT NULL,
            at timestamptz NOT NULL,
            app text NOT NULL,
            fingerprint text NOT NULL,
            event text NOT NULL CHECK (event IN (
                'registered', 'unregistered', 'moved_here', 'moved_away', 'displaced', 'disabled'
            )),
            reason text
        );
        CREATE INDEX device_event_of_recipient ON pushadmin.device_event (recipient_id);
    """)
