"""The names under which deliveries are parked and providers are held."""

from typing import NamedTuple


class Gate(NamedTuple):
    """An app, one of its providers, or one environment, host or platform of that provider."""

    app: str
    provider: str | None = None
    scope: str | None = None

    def __str__(self) -> str:
        return "/".join(filter(None, self))

    @classmethod
    def parse(cls, name: str) -> "Gate":
        return cls(*name.split("/", 2))
