"""Row ids in addresses, and lists that are paged by them, newest first."""

import re
from collections.abc import Sequence
from typing import Generic, Protocol, TypeVar

from flask import Flask, abort, request
from werkzeug.routing import IntegerConverter

PAGE_SIZE = 50
ROW_ID = r"[0-9]{1,18}"  # anything longer may not fit a bigint


class HasId(Protocol):
    @property
    def id(self) -> int: ...


Row = TypeVar("Row", bound=HasId)


class RowIdConverter(IntegerConverter):
    regex = ROW_ID


class Page(Generic[Row]):
    def __init__(self, rows: Sequence[Row]) -> None:
        """Give it up to one row more than `PAGE_SIZE`, which shows that there are older ones."""
        self.rows = rows[:PAGE_SIZE]
        self.older_than = self.rows[-1].id if len(rows) > PAGE_SIZE else None
        self.before = before()


def install(app: Flask) -> None:
    app.url_map.converters["id"] = RowIdConverter


def before() -> int | None:
    text = request.args.get("before")
    if text and not re.fullmatch(ROW_ID, text):
        abort(404)
    return int(text) if text else None
