"""Writing a campaign. Only a draft can be edited."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from pushadmin.campaigns import schedule
from pushadmin.campaigns.records import Campaign, State
from pushadmin.errors import Conflict, InvalidInput
from pushadmin.providers.content import check_content
from pushadmin.providers.contract import Content
from pushadmin.queue.messages import DEFAULT_CATEGORY, DEFAULT_LIFETIME
from pushadmin.settings import DEFAULT_APP, Settings
from pushadmin.staff import audit

FURTHEST_YEARS_AHEAD = 5
ANY_PUSH_ID = "0" * 32


@dataclass(frozen=True, kw_only=True)
class Draft:
    title: str
    body: str
    app: str = DEFAULT_APP
    category: str = DEFAULT_CATEGORY
    link: str | None = None
    image: str | None = None
    wall_time: datetime | None = None  # None: as soon as it is confirmed
    timezone: str = "UTC"
    lifetime: timedelta = DEFAULT_LIFETIME


def save(session: Session, key: UUID, draft: Draft, *, settings: Settings, actor: str) -> Campaign:
    """Creates the draft with this key, or replaces what it says."""
    _check_content(draft, settings)
    values = asdict(draft) | {"send_at": _send_at(session, draft)}
    campaign: Campaign | None = session.scalar(
        insert(Campaign)
        .values(key=key, state=State.DRAFT, version=1, created_by=actor, **values)
        .on_conflict_do_update(
            index_elements=[Campaign.key],
            set_=values | {"version": Campaign.version + 1},
            where=Campaign.state == State.DRAFT,
        )
        .returning(Campaign),
        execution_options={"populate_existing": True},
    )
    if campaign is None:
        raise Conflict("This campaign has been sent or scheduled already, so it was not changed.")
    audit.record(session, actor, "campaign.save", str(campaign.id), title=campaign.title)
    return campaign


def _check_content(draft: Draft, settings: Settings) -> None:
    if draft.app not in settings.all_apps:
        raise InvalidInput("Choose one of the apps that are set up.", field="app")
    for field in ("title", "body"):
        if "\0" in getattr(draft, field):
            raise InvalidInput("The text holds a null character, which cannot be sent.", field=field)
    content = Content(ANY_PUSH_ID, draft.title, draft.body, draft.category, draft.link, draft.image)
    check_content(content, settings.all_apps[draft.app])


def _send_at(session: Session, draft: Draft) -> datetime | None:
    if draft.timezone not in schedule.zone_names():
        raise InvalidInput("Choose a time zone from the list.", field="timezone")
    if draft.wall_time is None:
        return None
    now = session.execute(select(func.now())).scalar_one()
    # The years come first, since the ends of the calendar cannot be moved to another zone.
    if draft.wall_time.year > now.year + FURTHEST_YEARS_AHEAD:
        raise InvalidInput(
            f"That is over {FURTHEST_YEARS_AHEAD} years from now. Check the year.", field="wall_time"
        )
    if draft.wall_time.year < now.year - 1 or schedule.instant(draft.wall_time, draft.timezone) <= now:
        raise InvalidInput(
            f"That time has passed in {draft.timezone}. Choose a later one, or send now.", field="wall_time"
        )
    return schedule.instant(draft.wall_time, draft.timezone)
