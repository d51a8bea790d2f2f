"""Self-hosted push notifications that are never lost, on nothing but PostgreSQL."""
