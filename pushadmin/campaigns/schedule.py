"""Turning a time on a named zone's clocks into an instant."""

from datetime import UTC, datetime
from enum import StrEnum
from functools import cache
from zoneinfo import ZoneInfo, available_timezones


class ClockChange(StrEnum):
    SKIPPED = "skipped"
    REPEATED = "repeated"


@cache
def zone_names() -> list[str]:
    """Places only: `EST` knows no summer time, and `Etc/GMT+3` is three hours behind."""
    places = (name for name in available_timezones() if "/" in name and not name.startswith("Etc/"))
    return ["UTC", *sorted(places)]


def instant(wall_time: datetime, zone: str) -> datetime:
    """A time that the clocks skip moves on by as much as they do. One that they repeat means the first."""
    return wall_time.replace(tzinfo=ZoneInfo(zone), fold=0).astimezone(UTC)


def clock_change(wall_time: datetime, zone: str) -> ClockChange | None:
    before, after = (wall_time.replace(tzinfo=ZoneInfo(zone), fold=fold).timestamp() for fold in (0, 1))
    if before == after:
        return None
    return ClockChange.SKIPPED if before > after else ClockChange.REPEATED
