"""People and their devices."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE pushadmin.recipient (
            id text COLLATE "C" PRIMARY KEY CHECK (length(id) BETWEEN 1 AND 200),
            attributes jsonb NOT NULL DEFAULT '{}',
            locale text,
            timezone text,
            opted_out boolean NOT NULL DEFAULT false,
            muted text[] NOT NULL DEFAULT '{}',
            subscribed text[] NOT NULL DEFAULT '{}',
            created_at timestamptz NOT NULL DEFAULT now()
        );

        -- For support's search. It holds every attribute, so that choosing another needs no rebuild.
        CREATE INDEX recipient_by_attribute ON pushadmin.recipient
            USING gin ((translate(lower(attributes::text), ' -()', '')::jsonb) jsonb_path_ops)
            WHERE attributes <> '{}';

        CREATE TABLE pushadmin.audience (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            name text NOT NULL UNIQUE,
            rule jsonb,  -- a segment's; a list has members
            listed bigint,
            version integer NOT NULL DEFAULT 1,
            saved_by text NOT NULL,
            saved_at timestamptz NOT NULL DEFAULT now()
        );

        CREATE TABLE pushadmin.audience_member (
            audience_id bigint NOT NULL,
            recipient_id text COLLATE "C" NOT NULL,
            PRIMARY KEY (audience_id, recipient_id)
        );
        CREATE INDEX audience_member_of_recipient ON pushadmin.audience_member (recipient_id);

        CREATE TABLE pushadmin.consent_change (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            recipient_id text COLLATE "C" NOT NULL,
            at timestamptz NOT NULL DEFAULT now(),
            source text NOT NULL,
            change text NOT NULL
                CHECK (change IN ('opted_out', 'opted_in', 'muted', 'unmuted', 'subscribed', 'unsubscribed')),
            category text
        );
        CREATE INDEX consent_change_of_recipient ON pushadmin.consent_change (recipient_id);

        -- The settings that SQL functions obey, as the last server or worker to start had them.
        CREATE TABLE pushadmin.device_policy (
            only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
            most_per_person integer NOT NULL DEFAULT 20,
            tokens_move boolean NOT NULL DEFAULT true,
            webpush_hosts jsonb NOT NULL DEFAULT '{}'  -- by app
        );
        INSERT INTO pushadmin.device_policy DEFAULT VALUES;

        CREATE TABLE pushadmin.marketing_limits (
            app text COLLATE "C" PRIMARY KEY,
            quiet_from time,
            quiet_until time CHECK (quiet_until <> quiet_from),
            timezone text NOT NULL DEFAULT 'UTC',  -- for people who have none
            caps jsonb NOT NULL DEFAULT '[]',  -- pairs of messages and hours
            CHECK ((quiet_from IS NULL) = (quiet_until IS NULL))
        );

        CREATE TABLE pushadmin.device (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            recipient_id text COLLATE "C" NOT NULL,
            app text COLLATE "C" NOT NULL,
            token text NOT NULL,
            fingerprint text COLLATE "C" NOT NULL,
            provider text CHECK (provider IN ('fcm', 'apns', 'rustore', 'webpush')),
            platform text CHECK (platform IN ('android', 'ios', 'web')),
            environment text CHECK (environment IN ('production', 'sandbox')),
            p256dh text,
            auth text,
            app_version text,
            last_seen_at timestamptz,
            created_at timestamptz NOT NULL DEFAULT now(),
            registered_at timestamptz,  -- when the device itself last vouched for the token; not an import
            disabled_at timestamptz,
            flag text CHECK (flag IN ('unproven', 'spared')),  -- refused, and still sent to
            refused_by text COLLATE "C",  -- a route
            refusal text,  -- a reason
            UNIQUE (fingerprint, app)
        ) WITH (autovacuum_vacuum_scale_factor = 0.05);
        CREATE INDEX device_of_recipient ON pushadmin.device (recipient_id);
        CREATE INDEX device_disabled ON pushadmin.device (disabled_at) WHERE disabled_at IS NOT NULL;
        CREATE INDEX device_spared ON pushadmin.device (refused_by) WHERE flag = 'spared';

        CREATE TABLE pushadmin.route_acceptance (
            route text COLLATE "C" NOT NULL,
            credential_id text NOT NULL,
            accepted_at timestamptz NOT NULL,
            PRIMARY KEY (route, credential_id)
        );

        CREATE TABLE pushadmin.refusal_run (
            route text COLLATE "C" PRIMARY KEY,
            state text NOT NULL DEFAULT 'counting'
                CHECK (state IN ('counting', 'suspect', 'confirmed', 'undone')),
            lead bigint NOT NULL,  -- by how many the refusals outnumber the acceptances
            reason text NOT NULL,
            started_at timestamptz NOT NULL DEFAULT now(),
            decided_at timestamptz
        ) WITH (fillfactor = 20);
    """)
