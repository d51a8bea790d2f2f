"""Staff, the audit log and campaigns."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE pushadmin.account (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            email text NOT NULL UNIQUE,
            role text NOT NULL CHECK (role IN ('admin', 'marketer', 'support')),
            password_hash text,  -- NULL until a one-time link has been used
            created_at timestamptz NOT NULL DEFAULT now(),
            active boolean NOT NULL DEFAULT true,
            link_digest bytea UNIQUE,
            link_expires_at timestamptz,
            totp_secret text,
            totp_step bigint,  -- of the last code that was taken
            recovery_digests bytea[] NOT NULL DEFAULT '{}',
            recipient_id text COLLATE "C"  -- who they are in the app, for test sends
        );

        CREATE TABLE pushadmin.staff_session (
            digest bytea PRIMARY KEY,
            account_id bigint NOT NULL REFERENCES pushadmin.account,
            began_at timestamptz NOT NULL DEFAULT now(),
            used_at timestamptz NOT NULL DEFAULT now(),
            awaits_code boolean NOT NULL
        );

        CREATE TABLE pushadmin.sign_in_attempts (
            digest bytea PRIMARY KEY,
            attempts integer NOT NULL,
            until timestamptz NOT NULL
        );

        CREATE TABLE pushadmin.staff_policy (
            only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
            approval_above bigint,
            totp_required boolean NOT NULL DEFAULT false,
            support_sees_text boolean NOT NULL DEFAULT false,
            searchable text[] NOT NULL DEFAULT '{}'  -- attributes
        );
        INSERT INTO pushadmin.staff_policy DEFAULT VALUES;

        CREATE TABLE pushadmin.audit_entry (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            at timestamptz NOT NULL DEFAULT now(),
            actor text NOT NULL,
            action text NOT NULL,
            subject text NOT NULL,
            details jsonb NOT NULL
        );
        CREATE INDEX audit_entry_by_actor ON pushadmin.audit_entry (actor, id);
        CREATE INDEX audit_entry_by_action ON pushadmin.audit_entry (action, id);
        CREATE INDEX audit_entry_by_subject ON pushadmin.audit_entry (subject, id);

        CREATE TABLE pushadmin.campaign (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            key uuid NOT NULL UNIQUE,
            state text NOT NULL CHECK (state IN (
                'draft', 'awaiting_approval', 'scheduled', 'sending', 'paused', 'finished', 'cancelled'
            )),
            version integer NOT NULL,
            app text NOT NULL,
            category text NOT NULL,
            title text NOT NULL,
            body text NOT NULL,
            link text,
            image text,
            data jsonb NOT NULL,
            translations jsonb NOT NULL,
            audience_id bigint,
            excluded_ids bigint[] NOT NULL,
            retry_of bigint,
            selection jsonb,
            local_time boolean NOT NULL,
            per_minute integer,
            send_at timestamptz,
            wall_time timestamp,
            timezone text NOT NULL,
            lifetime interval NOT NULL,
            created_by text NOT NULL,
            created_at timestamptz NOT NULL DEFAULT now(),
            edited_by text NOT NULL,
            edited_in uuid,
            submitted_by text,
            approved_by text,
            confirmed_at timestamptz,
            paused_for text,
            rejection_lead bigint NOT NULL DEFAULT 0,
            launched_at timestamptz,
            ended_at timestamptz
        );
        CREATE INDEX campaign_running ON pushadmin.campaign (state, send_at)
            WHERE state IN ('awaiting_approval', 'scheduled', 'sending', 'paused');

        ALTER TABLE pushadmin.message ADD FOREIGN KEY (campaign_id) REFERENCES pushadmin.campaign;
    """)
