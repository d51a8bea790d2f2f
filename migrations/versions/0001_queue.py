"""The queue."""

from alembic import op

revision = "0001"
down_revision = None

# Vacuum after a fixed number of dead rows, whatever the table's size, and without pausing. Truncation is
# off because it takes an exclusive lock, which would stall callers' enqueues.
CHURNING = """
    autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = {dead_rows},
    autovacuum_analyze_scale_factor = 0.05, autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false
"""
ROLLING = "autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_insert_scale_factor = 0.05"
SECRET = "sha256({0} || {0} || {0})".format("uuid_send(gen_random_uuid())")


def upgrade() -> None:
    # Per-person tables have no foreign keys: those slow fan-out and share locks with callers.
    op.execute(f"""
        CREATE TABLE pushadmin.installed_function (name text PRIMARY KEY, digest text NOT NULL);

        -- Secrets that belong to the data, and so must outlive any change of SECRET_KEY.
        CREATE TABLE pushadmin.installation (
            only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
            deletion_salt bytea NOT NULL,
            receipt_key bytea NOT NULL
        );
        INSERT INTO pushadmin.installation (deletion_salt, receipt_key) VALUES ({SECRET}, {SECRET});

        CREATE TABLE pushadmin.category (
            name text PRIMARY KEY CHECK (length(name) BETWEEN 1 AND 200),
            lifetime interval CHECK (lifetime > '0'),
            channel text,
            opt_in boolean NOT NULL DEFAULT false  -- only those who subscribed are sent it
        );

        CREATE TABLE pushadmin.message (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            app text COLLATE "C" NOT NULL CHECK (app ~ '^[a-z][a-z0-9_-]*$'),  -- it names piles
            key text COLLATE "C" CHECK (length(key) BETWEEN 1 AND 200),  -- NULL once retired
            push_id text NOT NULL,
            kind text NOT NULL CHECK (kind IN ('marketing', 'transactional')),
            lane text NOT NULL CHECK (lane IN ('high', 'bulk')),
            category text NOT NULL,
            title text NOT NULL,
            body text NOT NULL,
            link text,
            image text,
            data jsonb NOT NULL,
            options jsonb NOT NULL,
            silent boolean NOT NULL,
            send_at timestamptz NOT NULL,
            expires_at timestamptz,
            lifetime interval,
            cooldown interval,
            campaign_id bigint,
            wording jsonb,  -- Liquid templates by language; only ever a campaign's
            per_minute integer CHECK (per_minute > 0),  -- people, over all workers; in the bulk lane
            created_at timestamptz NOT NULL DEFAULT now(),
            paused_at timestamptz,
            cancelled_at timestamptz,
            emptied boolean NOT NULL DEFAULT false,  -- retired, and its memberships are gone
            UNIQUE (app, key),
            CHECK (expires_at IS NOT NULL OR lifetime IS NOT NULL)
        ) WITH ({ROLLING});
        CREATE INDEX message_of_campaign ON pushadmin.message (campaign_id) WHERE campaign_id IS NOT NULL;
        CREATE INDEX message_to_retire ON pushadmin.message (created_at) WHERE key IS NOT NULL;
        CREATE INDEX message_to_empty ON pushadmin.message (id) WHERE key IS NULL AND NOT emptied;

        CREATE TABLE pushadmin.membership (
            message_id bigint NOT NULL,
            recipient_id text COLLATE "C" NOT NULL,
            PRIMARY KEY (message_id, recipient_id)
        ) WITH ({ROLLING});
        CREATE INDEX membership_of_recipient ON pushadmin.membership (recipient_id);

        CREATE TABLE pushadmin.message_source (
            message_id bigint NOT NULL,
            source text COLLATE "C" NOT NULL,
            PRIMARY KEY (message_id, source)
        ) WITH ({ROLLING});
        CREATE INDEX message_of_source ON pushadmin.message_source (source);

        -- No unique key on the source, so that two callers who cancel it never wait for each other.
        CREATE TABLE pushadmin.cancelled_source (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            source text COLLATE "C" NOT NULL,
            cancelled_at timestamptz NOT NULL DEFAULT now()
        ) WITH ({ROLLING});
        CREATE INDEX cancelled_source_by_name ON pushadmin.cancelled_source (source);

        CREATE TABLE pushadmin.deleted_recipient (
            id_hash bytea PRIMARY KEY,
            in_flight text[] NOT NULL DEFAULT '{{}}',  -- `delivery/lease` of sends that had been decided
            in_flight_until timestamptz
        );

        CREATE TABLE pushadmin.reservation (
            recipient_id text COLLATE "C" NOT NULL,
            scope text COLLATE "C" NOT NULL,
            message_id bigint NOT NULL,
            at timestamptz NOT NULL,
            kept_until timestamptz NOT NULL,
            PRIMARY KEY (recipient_id, scope, message_id)
        ) WITH ({ROLLING});
        CREATE INDEX reservation_age ON pushadmin.reservation (kept_until);

        CREATE TABLE pushadmin.opening (
            message_id bigint NOT NULL,
            recipient_id text COLLATE "C" NOT NULL,
            at timestamptz NOT NULL DEFAULT now(),
            PRIMARY KEY (message_id, recipient_id)
        ) WITH ({ROLLING});
        CREATE INDEX opening_of_recipient ON pushadmin.opening (recipient_id);

        CREATE TABLE pushadmin.fan_out (
            message_id bigint PRIMARY KEY,
            expected bigint NOT NULL,
            plan jsonb NOT NULL,  -- who is chosen, and when each is due
            after_recipient_id text COLLATE "C" NOT NULL DEFAULT ''
        );

        -- Tells workers which messages to look at. It has no unique key on the message, so that a
        -- caller's open transaction holds nothing that the worker needs.
        CREATE TABLE pushadmin.open_message (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            message_id bigint NOT NULL,
            due_at timestamptz NOT NULL
        ) WITH ({CHURNING.format(dead_rows=500)});
        CREATE INDEX open_message_due ON pushadmin.open_message (due_at);

        CREATE TABLE pushadmin.delivery (
            id bigint GENERATED ALWAYS AS IDENTITY (CACHE 50) PRIMARY KEY,
            message_id bigint NOT NULL,
            due_at timestamptz NOT NULL,  -- while leased, the lease's end; while parked, infinity
            expires_at timestamptz NOT NULL,
            lease_id uuid,
            attempts integer NOT NULL DEFAULT 0,
            recoveries integer NOT NULL DEFAULT 0,
            recipient_id text COLLATE "C" NOT NULL,
            lane text COLLATE "C" NOT NULL,
            devices_done text[] NOT NULL DEFAULT '{{}}',
            accepted_by text,  -- the provider and platform of the first device that was accepted
            accepted_on text,
            waits_for text,  -- a reason
            parked_for text COLLATE "C",  -- the name of a pile
            parked_at timestamptz
        ) WITH ({CHURNING.format(dead_rows=5000)});
        -- Only the primary key holds `id`. On statistics from an empty table every index costs the same,
        -- and a look-up by id would otherwise be free to read the whole of another one.
        CREATE INDEX delivery_high ON pushadmin.delivery (due_at) WHERE lane = 'high';
        CREATE INDEX delivery_of_message ON pushadmin.delivery (message_id, due_at);
        CREATE INDEX delivery_parked ON pushadmin.delivery (parked_for, lane, parked_at)
            WHERE parked_for IS NOT NULL;
        CREATE INDEX delivery_expiry ON pushadmin.delivery (expires_at);
        CREATE INDEX delivery_of_recipient ON pushadmin.delivery (recipient_id);

        CREATE TABLE pushadmin.outcome (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            message_id bigint NOT NULL,
            at timestamptz NOT NULL DEFAULT now(),
            recipient_id text COLLATE "C" NOT NULL,
            result text NOT NULL,
            reason text NOT NULL,
            fingerprint text,  -- NULL when it is about the person and no one device
            provider text,
            platform text,
            provider_message_id text,
            changes text  -- what was done to the content to make it fit, separated by spaces
        ) WITH ({ROLLING});
        CREATE INDEX outcome_of_recipient ON pushadmin.outcome (recipient_id, message_id);
        -- Leaves out acceptances, which are most rows, and which a walk of the members soon finds.
        CREATE INDEX outcome_of_message ON pushadmin.outcome (message_id, result, recipient_id)
            WHERE result <> 'accepted';

        CREATE TABLE pushadmin.tally (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            message_id bigint NOT NULL,
            at timestamptz NOT NULL DEFAULT now(),
            people bigint NOT NULL,
            event text NOT NULL,  -- queued, retried, opened, or a result
            reason text NOT NULL DEFAULT '',
            provider text NOT NULL DEFAULT '',
            platform text NOT NULL DEFAULT ''
        ) WITH ({CHURNING.format(dead_rows=1000)});
        CREATE INDEX tally_of_message ON pushadmin.tally (message_id);

        CREATE TABLE pushadmin.message_total (
            message_id bigint NOT NULL,
            event text NOT NULL,
            reason text NOT NULL,
            provider text NOT NULL,
            platform text NOT NULL,
            people bigint NOT NULL,
            first_at timestamptz NOT NULL,
            last_at timestamptz NOT NULL,
            PRIMARY KEY (message_id, event, reason, provider, platform)
        ) WITH ({ROLLING});

        CREATE TABLE pushadmin.hourly_total (
            hour timestamptz NOT NULL,
            app text NOT NULL,
            category text NOT NULL,
            provider text NOT NULL,
            event text NOT NULL,
            people bigint NOT NULL,
            PRIMARY KEY (hour, app, category, provider, event)
        ) WITH (fillfactor = 80, {ROLLING});

        CREATE TABLE pushadmin.grand_total (
            app text NOT NULL,
            kind text NOT NULL,
            lane text NOT NULL,
            provider text NOT NULL,
            event text NOT NULL,
            people bigint NOT NULL,
            PRIMARY KEY (app, kind, lane, provider, event)
        ) WITH (fillfactor = 20);

        -- These two count in steps of ten seconds.
        CREATE TABLE pushadmin.recent_total (
            at timestamptz NOT NULL,
            app text NOT NULL,
            provider text NOT NULL,
            event text NOT NULL,
            people bigint NOT NULL,
            PRIMARY KEY (at, app, provider, event)
        ) WITH (fillfactor = 80, {ROLLING});

        CREATE TABLE pushadmin.campaign_total (
            campaign_id bigint NOT NULL,
            at timestamptz NOT NULL,
            event text NOT NULL,
            people bigint NOT NULL,
            PRIMARY KEY (campaign_id, at, event)
        ) WITH (fillfactor = 90);

        CREATE TABLE pushadmin.pause (
            scope text PRIMARY KEY DEFAULT 'everything',
            reason text NOT NULL,
            paused_by text NOT NULL,
            paused_at timestamptz NOT NULL DEFAULT now(),
            until timestamptz NOT NULL DEFAULT 'infinity',
            expired_before bigint NOT NULL,  -- the grand total when it began
            discarding_since timestamptz,  -- it ends when what waited then has been discarded
            discarded_to bigint NOT NULL DEFAULT 0  -- a delivery's id
        );

        CREATE TABLE pushadmin.hold (
            gate text COLLATE "C" NOT NULL,
            credential_id text NOT NULL,
            reason text NOT NULL,
            held_at timestamptz NOT NULL DEFAULT now(),
            trials integer NOT NULL DEFAULT 0,
            next_trial_at timestamptz NOT NULL,
            PRIMARY KEY (gate, credential_id)
        );

        CREATE TABLE pushadmin.heartbeat (
            id uuid PRIMARY KEY,
            host text NOT NULL,
            pid integer NOT NULL,
            started_at timestamptz NOT NULL DEFAULT now(),
            seen_at timestamptz NOT NULL DEFAULT now(),
            last_error text,
            last_error_at timestamptz
        ) WITH (fillfactor = 20);

        -- Unlogged, since it changes with every batch and losing it only restarts the ramp.
        CREATE UNLOGGED TABLE pushadmin.allowance (
            quota_id text PRIMARY KEY,
            sends double precision NOT NULL,
            ramp double precision NOT NULL,
            slowdown double precision NOT NULL DEFAULT 1,
            slowed_at timestamptz NOT NULL DEFAULT '-infinity',
            slow_until timestamptz NOT NULL DEFAULT '-infinity',
            counted_at timestamptz NOT NULL
        ) WITH (fillfactor = 20);
    """)
