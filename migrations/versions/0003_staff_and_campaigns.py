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
            password_hash text NOT NULL,
            created_at timestamptz NOT NULL DEFAULT now()
        );

        CREATE TABLE pushadmin.audit_entry (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            at timestamptz NOT NULL DEFAULT now(),
            actor text NOT NULL,
            action text NOT NULL,
            subject text NOT NULL,
            details jsonb NOT NULL
        );

        CREATE TABLE pushadmin.campaign (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            key uuid NOT NULL UNIQUE,
            state text NOT NULL
                CHECK (state IN ('draft', 'scheduled', 'sending', 'paused', 'finished', 'cancelled')),
            version integer NOT NULL,
            app text NOT NULL,
            category text NOT NULL,
            title text NOT NULL,
            body text NOT NULL,
            link text,
            image text,
            send_at timestamptz,
            wall_time timestamp,
            timezone text NOT NULL,
            lifetime interval NOT NULL,
            created_by text NOT NULL,
            created_at timestamptz NOT NULL DEFAULT now(),
            launched_at timestamptz,
            ended_at timestamptz
        );
        CREATE INDEX campaign_running ON pushadmin.campaign (state, send_at)
            WHERE state IN ('scheduled', 'sending', 'paused');

        ALTER TABLE pushadmin.message ADD FOREIGN KEY (campaign_id) REFERENCES pushadmin.campaign;
    """)
