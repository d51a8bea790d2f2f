"""The list of campaigns."""

from flask import Blueprint, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from pushadmin.campaigns import reports
from pushadmin.console import paging
from pushadmin.console.access import Open, requires
from pushadmin.console.context import settings, transaction
from pushadmin.console.screens.campaign import poll_seconds
from pushadmin.staff.roles import Permission

SHORTEST_POLL_SECONDS = 3

blueprint = Blueprint("campaigns", __name__)


@blueprint.get("/")
@requires(Open.TO_STAFF)
def home() -> ResponseReturnValue:
    return redirect(url_for(".index"))


@blueprint.get("/campaigns")
@requires(Permission.SEE_CAMPAIGNS)
def index() -> str:
    return _render("campaigns/index.html")


@blueprint.get("/campaigns/live")
@requires(Permission.SEE_CAMPAIGNS)
def live() -> str:
    return _render("layout/live.html")


def _render(template: str) -> str:
    with transaction() as session:
        page = paging.Page(reports.newest(session, before=paging.before(), limit=paging.PAGE_SIZE + 1))
        progress = reports.progress(session, [campaign.id for campaign in page.rows])
    soonest = min(filter(None, (poll_seconds(one, progress.get(one.id)) for one in page.rows)), default=None)
    return render_template(
        template,
        part="campaigns/live.html",
        page=page,
        progress=progress,
        several_apps=bool(settings().apps),
        poll_seconds=soonest and max(soonest, SHORTEST_POLL_SECONDS),
    )
