"""A campaign's state machine. A move has the state that it expects in its WHERE, so a race has one winner."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, delete, func, select, update
from sqlalchemy.orm import Session

from pushadmin.campaigns import records, reports
from pushadmin.campaigns.records import Campaign, State
from pushadmin.errors import Conflict, InvalidInput
from pushadmin.people import everyone
from pushadmin.queue import messages
from pushadmin.queue.messages import NewMessage
from pushadmin.staff import audit

FINISH_STEP = 100
WORKER = "worker"


class Action(StrEnum):
    SEND = "send"
    DISCARD = "discard"
    UNSCHEDULE = "unschedule"
    PAUSE = "pause"
    RESUME = "resume"
    CANCEL = "cancel"


VALID_FROM = {
    Action.SEND: (State.DRAFT,),
    Action.DISCARD: (State.DRAFT,),
    Action.UNSCHEDULE: (State.SCHEDULED,),
    Action.PAUSE: (State.SENDING,),
    Action.RESUME: (State.PAUSED,),
    Action.CANCEL: (State.SCHEDULED, State.SENDING, State.PAUSED),
}
RUNNING = (State.SENDING, State.PAUSED)


def valid_actions(campaign: Campaign) -> set[Action]:
    return {action for action, states in VALID_FROM.items() if campaign.state in states}


def send(session: Session, campaign_id: int, *, version: int, actor: str) -> bool:
    """Launches or schedules the version that was reviewed. False if that has been done already."""
    campaign = _try_move(
        session, campaign_id, Action.SEND, Campaign.version == version, state=State.SCHEDULED
    )
    if campaign is None:
        current = records.get(session, campaign_id)
        if current.version != version:
            raise Conflict("The campaign has changed since you reviewed it, so your click sent nothing.")
        return False
    now = _now(session)
    if campaign.send_at is None:
        _launch(session, campaign, now)
        _audit(session, actor, "send", campaign)
    elif campaign.send_at <= now:
        raise InvalidInput("The time that you chose has passed. Choose another, or send it now.")
    else:
        time = f"{campaign.wall_time:%Y-%m-%d %H:%M} {campaign.timezone}"
        _audit(session, actor, "schedule", campaign, time=time)
    return True


def discard(session: Session, campaign_id: int, *, actor: str) -> None:
    campaign = session.scalar(delete(Campaign).where(_valid(campaign_id, Action.DISCARD)).returning(Campaign))
    if campaign is None:
        raise _too_late(session, campaign_id, Action.DISCARD)
    _audit(session, actor, Action.DISCARD, campaign)


def unschedule(session: Session, campaign_id: int, *, actor: str) -> None:
    # A new version, or the review page that scheduled it could still do so again.
    _move(session, campaign_id, Action.UNSCHEDULE, actor, state=State.DRAFT, version=Campaign.version + 1)


def pause(session: Session, campaign_id: int, *, actor: str) -> None:
    _move(session, campaign_id, Action.PAUSE, actor, state=State.PAUSED)
    for message_id in reports.messages_of(session, [campaign_id]):
        messages.set_paused(session, message_id, paused=True)


def resume(session: Session, campaign_id: int, *, actor: str) -> None:
    _move(session, campaign_id, Action.RESUME, actor, state=State.SENDING)
    for message_id in reports.messages_of(session, [campaign_id]):
        messages.set_paused(session, message_id, paused=False)


def cancel(session: Session, campaign_id: int, *, actor: str) -> None:
    _move(session, campaign_id, Action.CANCEL, actor, state=State.CANCELLED, ended_at=func.now())
    for message_id in reports.messages_of(session, [campaign_id]):
        messages.cancel(session, message_id)


def launch_due(session: Session) -> bool:
    """Launches one campaign whose time has come. Returns whether there may be more."""
    due = select(Campaign).where(Campaign.state == State.SCHEDULED, Campaign.send_at <= func.now())
    campaign = session.scalar(due.order_by(Campaign.send_at).limit(1).with_for_update(skip_locked=True))
    if campaign is None:
        return False
    now = _now(session)
    if _expiry(campaign, now) > now:
        _launch(session, campaign, now)
    else:
        campaign.state, campaign.ended_at = State.FINISHED, now
        _audit(session, WORKER, "miss", campaign)
    return True


def finish_done(session: Session) -> bool:
    """Marks the campaigns that owe nobody anything more. Returns whether there may be more."""
    running = list(session.scalars(select(Campaign.id).where(Campaign.state.in_(RUNNING))))
    progress = reports.progress(session, running) if running else {}
    done = [campaign_id for campaign_id, counts in progress.items() if counts.finished]
    if not done:
        return False
    still_running = select(Campaign).where(Campaign.id.in_(done), Campaign.state.in_(RUNNING))
    campaigns = session.scalars(still_running.limit(FINISH_STEP).with_for_update(skip_locked=True)).all()
    for campaign in campaigns:
        campaign.state = State.FINISHED
        campaign.ended_at = progress[campaign.id].last_result_at or campaign.launched_at
    return len(campaigns) == FINISH_STEP


def _launch(session: Session, campaign: Campaign, now: datetime) -> None:
    message = NewMessage(
        key=f"campaign:{campaign.key}",
        campaign_id=campaign.id,
        app=campaign.app,
        category=campaign.category,
        title=campaign.title,
        body=campaign.body,
        link=campaign.link,
        image=campaign.image,
        expires_at=_expiry(campaign, now),
    )
    everyone.enqueue(session, message)
    campaign.state, campaign.launched_at = State.SENDING, now


def _expiry(campaign: Campaign, now: datetime) -> datetime:
    """Counted from when it was due, however late it is launched; in UTC, where every day has 24 hours."""
    return (campaign.send_at or now).astimezone(UTC) + campaign.lifetime


def _move(session: Session, campaign_id: int, action: Action, actor: str, **changes: Any) -> None:
    campaign = _try_move(session, campaign_id, action, **changes)
    if campaign is None:
        raise _too_late(session, campaign_id, action)
    _audit(session, actor, action, campaign)


def _try_move(
    session: Session, campaign_id: int, action: Action, *conditions: ColumnElement[bool], **changes: Any
) -> Campaign | None:
    move = update(Campaign).where(_valid(campaign_id, action), *conditions).values(changes)
    return session.scalar(move.returning(Campaign), execution_options={"populate_existing": True})


def _valid(campaign_id: int, action: Action) -> ColumnElement[bool]:
    return (Campaign.id == campaign_id) & Campaign.state.in_(VALID_FROM[action])


def _too_late(session: Session, campaign_id: int, action: Action) -> Conflict:
    state = records.get(session, campaign_id).state
    return Conflict(
        f"You cannot {action} this campaign: it is {'a draft' if state == State.DRAFT else state}."
    )


def _audit(session: Session, actor: str, action: str, campaign: Campaign, **details: Any) -> None:
    audit.record(session, actor, f"campaign.{action}", str(campaign.id), title=campaign.title, **details)


def _now(session: Session) -> datetime:
    return session.execute(select(func.now())).scalar_one()
