"""Delivery as a whole: the backlog, the last day, providers in trouble, and the pause."""

from collections import Counter
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from pushadmin.console.access import actor, requires
from pushadmin.console.context import action, transaction
from pushadmin.console.formats import moment, viewer_zone
from pushadmin.console.wording import names, reasons, remedies
from pushadmin.errors import Conflict
from pushadmin.people import refusal_runs
from pushadmin.queue import holds, tallies
from pushadmin.queue import pause as stored_pause
from pushadmin.queue.gates import Gate
from pushadmin.queue.terms import Result
from pushadmin.staff import audit, controls
from pushadmin.staff.roles import Permission

HOURS = 24

blueprint = Blueprint("delivery", __name__, url_prefix="/delivery")


@blueprint.get("")
@requires(Permission.SEE_METRICS)
def show() -> str:
    return _render("delivery/show.html")


@blueprint.get("/live")
@requires(Permission.SEE_METRICS)
def live() -> str:
    return _render("layout/live.html")


@blueprint.post("/pause")
@requires(Permission.CONTROL_DELIVERY)
def pause() -> ResponseReturnValue:
    with action("You paused delivery. Pushes that were already on their way still go.") as session:
        if not controls.pause_delivery(session, actor=actor(), reason=request.form.get("reason", "")):
            raise Conflict("Delivery was paused already.")
    return redirect(url_for(".show"), 303)


@blueprint.post("/resume")
@requires(Permission.CONTROL_DELIVERY)
def resume() -> ResponseReturnValue:
    with action("You resumed delivery.") as session:
        if not controls.resume_delivery(session, actor=actor()):
            raise Conflict("Delivery was running already.")
    return redirect(url_for(".show"), 303)


@blueprint.post("/refusals/confirm")
@requires(Permission.MANAGE_DEVICES)
def confirm_refusals() -> ResponseReturnValue:
    return _decide("refusals.confirm", "The refused devices are being disabled.", tokens_are_dead=True)


@blueprint.post("/refusals/undo")
@requires(Permission.MANAGE_DEVICES)
def undo_refusals() -> ResponseReturnValue:
    done = "The devices are kept. The alert will come back if the refusals go on."
    return _decide("refusals.undo", done, tokens_are_dead=False)


def _decide(audited_as: str, done: str, *, tokens_are_dead: bool) -> ResponseReturnValue:
    route = request.form["route"]
    if not route.isprintable():
        abort(400)
    with action(done) as session:
        refusal_runs.decide(session, route, tokens_are_dead=tokens_are_dead)
        audit.record(session, actor(), audited_as, route)
    return redirect(url_for(".show"), 303)


def _render(template: str) -> str:
    with transaction() as session:
        paused = stored_pause.current(session)
        remaining = tallies.remaining(session)
        hours = tallies.hourly(session, HOURS)
        held = {hold.gate: hold for hold in holds.all_holds(session) if hold.current}
        alerts = [
            (one, refusal_runs.count_spared(session, one.route)) for one in refusal_runs.alerts(session)
        ]
    return render_template(
        template,
        part="delivery/live.html",
        paused=paused,
        remaining=remaining,
        hours=hours,
        day=sum(hours.values(), Counter[str]()),
        chart=_chart(hours),
        holds=list(held.values()),
        alerts=alerts,
        longest_reason=stored_pause.LONGEST_REASON,
        parse_gate=Gate.parse,
        names=names,
        reasons=reasons,
        remedies=remedies,
    )


def _chart(hours: dict[datetime, Counter[str]]) -> dict[str, Any]:
    zone = ZoneInfo(viewer_zone())
    return {
        "ticks": [f"{hour.astimezone(zone):%H:%M}" for hour in hours],
        "moments": [moment(hour) for hour in hours],
        "series": [
            {"name": result, "counts": [hour[result] for hour in hours.values()]} for result in Result
        ],
    }
