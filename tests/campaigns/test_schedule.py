from datetime import datetime

import pytest

from pushadmin.campaigns import schedule


@pytest.mark.parametrize(
    ("wall_time", "zone", "instant", "change"),
    [
        ("2030-07-04 10:00", "Europe/Amsterdam", "2030-07-04 08:00Z", None),
        ("2030-01-04 10:00", "Europe/Amsterdam", "2030-01-04 09:00Z", None),
        ("2030-07-04 09:00", "Pacific/Kiritimati", "2030-07-03 19:00Z", None),
        ("2030-03-10 02:30", "America/New_York", "2030-03-10 07:30Z", "skipped"),
        ("2030-11-03 01:30", "America/New_York", "2030-11-03 05:30Z", "repeated"),
        ("2030-10-27 01:30", "Europe/Dublin", "2030-10-27 00:30Z", "repeated"),
    ],
)
def test_a_time_on_a_zones_clocks_is_one_instant(wall_time, zone, instant, change):
    wall_time = datetime.fromisoformat(wall_time)
    assert schedule.instant(wall_time, zone) == datetime.fromisoformat(instant)
    assert schedule.clock_change(wall_time, zone) == change


def test_zones_that_mislead_are_not_offered():
    assert {"UTC", "Asia/Kolkata"} <= set(schedule.zone_names())
    assert not {"EST", "Etc/GMT+3", "localtime"} & set(schedule.zone_names())
