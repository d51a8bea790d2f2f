"""One cheap look at where there is work, which is all that an idle worker does."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import text
from sqlalchemy.orm import Session

SURVEY = text("""
    WITH RECURSIVE parked AS (
        (SELECT parked_for, lane FROM pushadmin.delivery WHERE parked_for IS NOT NULL ORDER BY 1, 2 LIMIT 1)
        UNION ALL
        SELECT next.* FROM parked, LATERAL (
            SELECT parked_for, lane FROM pushadmin.delivery
            WHERE parked_for IS NOT NULL AND (parked_for, lane) > (parked.parked_for, parked.lane)
            ORDER BY 1, 2 LIMIT 1
        ) next
    )
    SELECT
        (SELECT true FROM pushadmin.delivery WHERE lane = 'high' AND due_at <= now() ORDER BY due_at LIMIT 1),
        (SELECT json_agg(json_build_array(m.id, m.app))
         FROM pushadmin.message m
         LEFT JOIN unnest(CAST(:message_ids AS bigint[]), CAST(:cursors AS timestamptz[])) AS c (id, due_at)
             ON c.id = m.id
         CROSS JOIN LATERAL (
             SELECT FROM pushadmin.delivery d
             WHERE d.message_id = m.id AND d.due_at BETWEEN coalesce(c.due_at, '-infinity') AND now()
             ORDER BY d.due_at LIMIT 1
         ) due
         WHERE m.id = ANY(ARRAY(SELECT message_id FROM pushadmin.open_message WHERE due_at <= now()))
           AND m.paused_at IS NULL AND m.cancelled_at IS NULL),
        (SELECT json_agg(json_build_array(parked_for, lane)) FROM parked)
    WHERE NOT EXISTS (SELECT FROM pushadmin.pause)
""")


@dataclass(frozen=True)
class Survey:
    high_due: bool = False
    apps_of_due_messages: dict[int, str] = field(default_factory=dict)
    parked: list[tuple[str, str]] = field(default_factory=list)  # gates and lane

    def __bool__(self) -> bool:
        return bool(self.high_due or self.apps_of_due_messages or self.parked)


def survey(session: Session, cursors: Mapping[int, datetime]) -> Survey:
    row = session.execute(SURVEY, {"message_ids": list(cursors), "cursors": list(cursors.values())}).first()
    if row is None:
        return Survey()
    high_due, messages, parked = row
    return Survey(bool(high_due), dict(messages or ()), [(gates, lane) for gates, lane in parked or ()])
