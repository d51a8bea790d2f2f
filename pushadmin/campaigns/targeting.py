"""From the segments and lists that a campaign names to its selection of people."""

from collections.abc import Sequence
from typing import Protocol

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from pushadmin.campaigns.records import ENDED, Campaign
from pushadmin.errors import Conflict, InvalidInput
from pushadmin.people import audiences
from pushadmin.people.audiences import Audience
from pushadmin.people.selection import Selection

MOST_EXCLUSIONS = 20


class Aimed(Protocol):
    @property
    def app(self) -> str: ...
    @property
    def audience_id(self) -> int | None: ...
    @property
    def excluded_ids(self) -> Sequence[int]: ...
    @property
    def retry_of(self) -> int | None: ...


def selection_of(session: Session, aimed: Aimed) -> Selection:
    """Keeps the audiences from being removed until the transaction ends."""
    if isinstance(aimed, Campaign) and aimed.selection:
        return Selection.model_validate(aimed.selection)
    if len(aimed.excluded_ids) > MOST_EXCLUSIONS:
        raise InvalidInput(f"Leave out at most {MOST_EXCLUSIONS} segments and lists.", field="excluded_ids")
    if aimed.audience_id in aimed.excluded_ids:
        raise InvalidInput("It leaves out the very people that it is for.", field="excluded_ids")
    found = named_by(session, aimed, lock=True)
    if len(found) < len(_ids(aimed)):
        raise InvalidInput(
            "A segment or list that it uses has been removed. Choose again.", field="audience_id"
        )
    return Selection(
        app=aimed.app,
        include=None if aimed.audience_id is None else found[aimed.audience_id].part,
        exclude=[found[one].part for one in aimed.excluded_ids],
        unreached_by=aimed.retry_of,
    )


def named_by(session: Session, aimed: Aimed, *, lock: bool = False) -> dict[int, Audience]:
    query = select(Audience).where(Audience.id.in_(_ids(aimed)))
    query = query.with_for_update(read=True, key_share=True) if lock else query
    return {one.id: one for one in session.scalars(query)} if _ids(aimed) else {}


def remove_audience(session: Session, audience_id: int, *, actor: str) -> None:
    audience = audiences.get(session, audience_id, lock=True)
    uses_it = or_(Campaign.audience_id == audience_id, Campaign.excluded_ids.any_() == audience_id)
    if title := session.scalar(select(Campaign.title).where(uses_it, Campaign.state.not_in(ENDED)).limit(1)):
        raise Conflict(f"The campaign “{title}” uses it, and has not ended.")
    audiences.remove(session, audience, actor=actor)


def _ids(aimed: Aimed) -> set[int]:
    return {one for one in (aimed.audience_id, *aimed.excluded_ids) if one is not None}
