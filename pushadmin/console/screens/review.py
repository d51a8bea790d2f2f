"""The last look before a campaign goes out."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from pushadmin.campaigns import lifecycle, records, schedule
from pushadmin.campaigns.records import State
from pushadmin.console.access import actor, requires
from pushadmin.console.context import settings, transaction
from pushadmin.errors import Conflict, InvalidInput
from pushadmin.people import everyone
from pushadmin.staff.roles import Permission

LARGEST_VERSION = 2**31 - 1

blueprint = Blueprint("review", __name__, url_prefix="/campaigns/<id:campaign_id>")


@blueprint.get("/review")
@requires(Permission.EDIT_CAMPAIGNS)
def show(campaign_id: int) -> ResponseReturnValue:
    with transaction() as session:
        campaign = records.get(session, campaign_id)
        if campaign.state != State.DRAFT:
            return redirect(url_for("campaign.show", campaign_id=campaign_id))
        audience = everyone.count(session, campaign.app, campaign.category)
    app = settings().all_apps.get(campaign.app)
    return render_template(
        "review/show.html",
        campaign=campaign,
        audience=audience,
        clock_change=campaign.wall_time and schedule.clock_change(campaign.wall_time, campaign.timezone),
        has_provider=bool(app and app.declared),
        several_apps=bool(settings().apps),
    )


@blueprint.post("/send")
@requires(Permission.SEND_CAMPAIGNS)
def send(campaign_id: int) -> ResponseReturnValue:
    version = request.form.get("version", 0, type=int)
    if not 0 < version <= LARGEST_VERSION:
        abort(400)
    try:
        with transaction() as session:
            lifecycle.send(session, campaign_id, version=version, actor=actor())
    except InvalidInput as error:
        flash(str(error), "warning")
        return redirect(url_for("compose.edit", campaign_id=campaign_id), 303)
    except Conflict as error:
        flash(str(error), "warning")
        return redirect(url_for(".show", campaign_id=campaign_id), 303)
    return redirect(url_for("campaign.show", campaign_id=campaign_id), 303)
