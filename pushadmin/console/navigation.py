"""The menu. A viewer sees the entries whose routes they may use."""

from typing import NamedTuple

from flask import Flask, current_app

from pushadmin.console.access import can


class Entry(NamedTuple):
    label: str
    icon: str
    endpoint: str
    blueprints: tuple[str, ...]  # those on whose pages it is marked as current


MENU = [
    Entry("Campaigns", "send", "campaigns.index", ("campaigns", "compose", "review", "campaign")),
    Entry("Delivery", "pulse", "delivery.show", ("delivery",)),
    Entry("People", "person", "people.search", ("people",)),
    Entry("Audit log", "list", "audit.index", ("audit",)),
]


def install(app: Flask) -> None:
    app.jinja_env.globals.update(menu=menu)


def menu() -> list[Entry]:
    views = current_app.view_functions
    return [entry for entry in MENU if can(views[entry.endpoint].access)]  # type: ignore[union-attr]
