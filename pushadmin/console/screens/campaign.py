"""One campaign: how far it has got, and what can be done to it."""

from flask import Blueprint, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from pushadmin.campaigns import lifecycle, records, reports
from pushadmin.campaigns.records import Campaign, State
from pushadmin.console.access import actor, requires
from pushadmin.console.context import action, settings, transaction
from pushadmin.console.wording import reasons
from pushadmin.queue import pause as stored_pause
from pushadmin.queue.tallies import Progress
from pushadmin.staff.roles import Permission

POLL_SECONDS: dict[str, int] = {State.SCHEDULED: 3, State.SENDING: 1, State.PAUSED: 3}

blueprint = Blueprint("campaign", __name__, url_prefix="/campaigns/<id:campaign_id>")


def poll_seconds(campaign: Campaign, progress: Progress | None) -> int | None:
    """None once nothing more will change by itself."""
    if campaign.state == State.CANCELLED and progress and not progress.finished:
        return POLL_SECONDS[State.SENDING]
    return POLL_SECONDS.get(campaign.state)


@blueprint.get("")
@requires(Permission.SEE_CAMPAIGNS)
def show(campaign_id: int) -> str:
    return _render("campaign/show.html", campaign_id)


@blueprint.get("/live")
@requires(Permission.SEE_CAMPAIGNS)
def live(campaign_id: int) -> str:
    return _render("layout/live.html", campaign_id)


@blueprint.post("/unschedule")
@requires(Permission.SEND_CAMPAIGNS)
def unschedule(campaign_id: int) -> ResponseReturnValue:
    with action("It is a draft again, and will not go out until it is reviewed.") as session:
        lifecycle.unschedule(session, campaign_id, actor=actor())
    return _back_to(campaign_id)


@blueprint.post("/pause")
@requires(Permission.SEND_CAMPAIGNS)
def pause(campaign_id: int) -> ResponseReturnValue:
    with action("You paused the campaign. Pushes that were already on their way still go.") as session:
        lifecycle.pause(session, campaign_id, actor=actor())
    return _back_to(campaign_id)


@blueprint.post("/resume")
@requires(Permission.SEND_CAMPAIGNS)
def resume(campaign_id: int) -> ResponseReturnValue:
    with action("You resumed the campaign.") as session:
        lifecycle.resume(session, campaign_id, actor=actor())
    return _back_to(campaign_id)


@blueprint.post("/cancel")
@requires(Permission.SEND_CAMPAIGNS)
def cancel(campaign_id: int) -> ResponseReturnValue:
    with action("You cancelled the campaign.") as session:
        lifecycle.cancel(session, campaign_id, actor=actor())
    return _back_to(campaign_id)


@blueprint.post("/discard")
@requires(Permission.EDIT_CAMPAIGNS)
def discard(campaign_id: int) -> ResponseReturnValue:
    with action("You discarded the draft.") as session:
        lifecycle.discard(session, campaign_id, actor=actor())
    return redirect(url_for("campaigns.index"), 303)


def _render(template: str, campaign_id: int) -> str:
    with transaction() as session:
        campaign = records.get(session, campaign_id)
        progress = reports.progress(session, [campaign_id]).get(campaign_id)
        delivery_paused = stored_pause.current(session) is not None
    return render_template(
        template,
        part="campaign/live.html",
        campaign=campaign,
        progress=progress,
        delivery_paused=delivery_paused,
        actions=lifecycle.valid_actions(campaign),
        poll_seconds=poll_seconds(campaign, progress),
        several_apps=bool(settings().apps),
        explain=reasons.sentence,
    )


def _back_to(campaign_id: int) -> ResponseReturnValue:
    return redirect(url_for(".show", campaign_id=campaign_id), 303)
