"""An app's quiet hours, which delay marketing, and its frequency caps, which skip it."""

from datetime import UTC, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import text
from sqlalchemy.orm import Session

from pushadmin.queue.reservations import Limit
from pushadmin.queue.terms import Cause

ALL = text("SELECT app, quiet_from, quiet_until, timezone, caps FROM pushadmin.marketing_limits")


class Cap(NamedTuple):
    messages: int
    hours: int


class MarketingLimits(NamedTuple):
    app: str
    quiet_from: time | None = None
    quiet_until: time | None = None
    timezone: str = "UTC"  # for people who have none
    caps: tuple[Cap, ...] = ()

    @property
    def reservations(self) -> list[Limit]:
        return [Limit(f"cap:{self.app}", cap.messages, cap.hours * 3600, Cause.CAPPED) for cap in self.caps]

    def seconds_of_quiet(self, now: datetime, timezone: str | None) -> float:
        """Until the quiet hours end for a person in that zone; zero outside them."""
        start, end = self.quiet_from, self.quiet_until
        if start is None or end is None:
            return 0
        local = now.astimezone(known_zone(timezone) or known_zone(self.timezone) or UTC)
        clock = local.time()
        if not (start <= clock < end if start < end else clock >= start or clock < end):
            return 0
        day = local.date() + timedelta(days=clock >= end)
        # With the same fold, so that an end in the hour that clocks repeat is never in the past.
        ending = datetime.combine(day, end, local.tzinfo).replace(fold=local.fold)
        return (ending.astimezone(UTC) - now.astimezone(UTC)).total_seconds()


def by_app(session: Session) -> dict[str, MarketingLimits]:
    return {
        app: MarketingLimits(app, start, end, timezone, tuple(Cap(*cap) for cap in caps))
        for app, start, end, timezone, caps in session.execute(ALL)
    }


@lru_cache(maxsize=1024)
def known_zone(name: str | None) -> ZoneInfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (KeyError, ValueError, OSError):
        return None
