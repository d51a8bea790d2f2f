"""One time on the clock, which comes at a different moment in each person's zone."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from pydantic import BaseModel


class LocalTime(BaseModel):
    wall_time: datetime
    fallback_zone: str
    # Where the time had passed by then, it is the next day's.
    confirmed_at: datetime

    def in_zone(self, name: str | None) -> datetime:
        zone, wall_time = known_zone(name) or ZoneInfo(self.fallback_zone), self.wall_time
        while instant(wall_time, zone) < self.confirmed_at:
            wall_time += timedelta(days=1)
        return instant(wall_time, zone)

    def has_passed_in(self, name: str | None) -> bool:
        return instant(self.wall_time, known_zone(name) or ZoneInfo(self.fallback_zone)) < self.confirmed_at


def instant(wall_time: datetime, zone: ZoneInfo) -> datetime:
    """A time that the clocks skip moves on by as much as they do. One that they repeat means the first."""
    return wall_time.replace(tzinfo=zone, fold=0).astimezone(UTC)


@lru_cache(maxsize=1024)
def known_zone(name: str | None) -> ZoneInfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (KeyError, ValueError, OSError):
        return None
