"""The durable queue. It knows people only by id."""
