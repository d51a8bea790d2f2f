"""Updating many people, a few in each transaction."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from operator import itemgetter
from typing import Any

from sqlalchemy import text
from sqlalchemy.orm import Session

from pushadmin._calling import adapt
from pushadmin.errors import InvalidInput

# Each takes a lock and a subtransaction. Past 64 of those, every session's reads slow down.
PEOPLE_PER_TRANSACTION = 50

UPDATE = text("SELECT * FROM pushadmin._update_recipients(:entries, :source)")


def update_many(
    transaction: Callable[[], AbstractContextManager[Session]],
    changes: Sequence[Mapping[str, Any]],
    *,
    source: str,
) -> list[dict[str, Any]]:
    """Each has an `id` and arguments of `update_recipient`. Returns those refused, with their `index`."""
    entries, refused = [], []
    for index, change in enumerate(changes):
        try:
            entry = {name: adapt(name, value) for name, value in change.items()}
        except InvalidInput as error:
            refused.append({"index": index, "id": change["id"], "field": error.field, "detail": str(error)})
        else:
            entries.append(
                entry | {"index": index, "attributes": json.loads(entry.get("attributes", "null"))}
            )
    # In one order, or two calls deadlock. The sort is stable, so of two entries for a person the later wins.
    entries.sort(key=itemgetter("id"))
    for start in range(0, len(entries), PEOPLE_PER_TRANSACTION):
        values = {"entries": json.dumps(entries[start : start + PEOPLE_PER_TRANSACTION]), "source": source}
        with transaction() as session:
            refused += [row._asdict() for row in session.execute(UPDATE, values)]
    return sorted(refused, key=itemgetter("index"))
