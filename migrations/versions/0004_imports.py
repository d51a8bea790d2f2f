"""Imports of people and devices."""

from alembic import op

revision = "0004"
down_revision = "0003"

# Deleted rows hold raw tokens, so they are vacuumed away however few they are.
PASSING = "autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 0"


def upgrade() -> None:
    op.execute(f"""
        CREATE TABLE pushadmin.import_job (
            id uuid PRIMARY KEY,
            file_name text NOT NULL,
            size bigint NOT NULL,
            digest bytea NOT NULL,
            created_by text NOT NULL,
            created_at timestamptz NOT NULL DEFAULT now(),
            state text NOT NULL CHECK (state IN (
                'checking', 'needs_choices', 'checked', 'importing',
                'imported', 'failed', 'stopped', 'expired'
            )),
            steps text[] NOT NULL,  -- those still to do
            version integer NOT NULL DEFAULT 1,  -- of the choices
            choices jsonb NOT NULL,
            layout jsonb NOT NULL DEFAULT '{{}}',
            counts jsonb NOT NULL DEFAULT '{{}}',
            problems jsonb NOT NULL DEFAULT '[]',  -- by kind: how many, and the first rows' numbers
            error text,
            confirmed boolean NOT NULL,
            erased boolean NOT NULL DEFAULT false,  -- nothing from inside the file is left but its headers
            share_done double precision NOT NULL DEFAULT 0,  -- of the current step
            after_row_number integer NOT NULL DEFAULT 0,
            after_recipient_id text COLLATE "C" NOT NULL DEFAULT '',
            rows_staged integer NOT NULL DEFAULT 0,
            lease_id uuid,
            due_at timestamptz,  -- while leased, the lease's end; with no steps, when to erase
            recoveries integer NOT NULL DEFAULT 0
        ) WITH (fillfactor = 50);

        CREATE TABLE pushadmin.import_chunk (
            import_id uuid NOT NULL,
            position integer NOT NULL,
            data bytea NOT NULL,
            PRIMARY KEY (import_id, position)
        ) WITH ({PASSING}, toast.autovacuum_vacuum_scale_factor = 0, toast.autovacuum_vacuum_threshold = 0);
        -- Tokens are random, so compressing them would only cost time.
        ALTER TABLE pushadmin.import_chunk ALTER data SET STORAGE EXTERNAL;

        CREATE TABLE pushadmin.import_row (
            import_id uuid NOT NULL,
            row_number integer NOT NULL,
            recipient_id text COLLATE "C" NOT NULL,  -- empty: it only keeps the token from an older row
            opted_out boolean NOT NULL,
            fingerprint text COLLATE "C",
            app text COLLATE "C",
            dated timestamptz,  -- this, `serial` and `row_number` say which row is the newest
            serial bigint,
            attributes jsonb,
            locale text,
            timezone text,
            rough_timezone text,  -- from an offset alone, so it never replaces a zone
            token text,
            provider text,
            platform text,
            environment text,
            p256dh text,
            auth text,
            active boolean,
            app_version text,
            last_seen_at timestamptz,
            superseded_by integer  -- the newer row with the same token
        ) WITH ({PASSING});
        CREATE INDEX import_row_of_recipient ON pushadmin.import_row (import_id, recipient_id);

        CREATE TABLE pushadmin.import_problem (
            import_id uuid NOT NULL,
            row_number integer NOT NULL,
            kind text NOT NULL,
            recipient_id text COLLATE "C",
            fingerprint text,
            detail text,
            cells jsonb,  -- of a rejected row, without its token and keys
            compared boolean NOT NULL DEFAULT false  -- found against the database, not in the file alone
        ) WITH ({PASSING});
        CREATE INDEX import_problem_in_order ON pushadmin.import_problem (import_id, row_number);
        CREATE INDEX import_problem_of_recipient ON pushadmin.import_problem (recipient_id)
            WHERE recipient_id IS NOT NULL;
    """)
