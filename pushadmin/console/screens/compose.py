"""Writing a campaign."""

from uuid import UUID

from flask import Blueprint, abort, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from pushadmin.campaigns import drafts, records
from pushadmin.campaigns.records import State
from pushadmin.console.access import actor, requires
from pushadmin.console.context import settings, transaction
from pushadmin.console.screens.compose_form import ComposeForm
from pushadmin.errors import Conflict, InvalidInput
from pushadmin.staff.roles import Permission

# Back must bring up the same form, with what was typed and with its key, and not a new one.
KEPT_FOR_BACK = {"Cache-Control": "private, no-cache"}

blueprint = Blueprint("compose", __name__, url_prefix="/campaigns")


@blueprint.get("/new")
@requires(Permission.EDIT_CAMPAIGNS)
def new() -> ResponseReturnValue:
    return _render(ComposeForm(), "New campaign")


@blueprint.get("/<id:campaign_id>/edit")
@requires(Permission.EDIT_CAMPAIGNS)
def edit(campaign_id: int) -> ResponseReturnValue:
    with transaction() as session:
        campaign = records.get(session, campaign_id)
    if campaign.state != State.DRAFT:
        flash("Only a draft can be edited.", "warning")
        return redirect(url_for("campaign.show", campaign_id=campaign_id))
    return _render(ComposeForm.of(campaign), "Edit campaign")


@blueprint.post("/new")
@requires(Permission.EDIT_CAMPAIGNS)
def save_new() -> ResponseReturnValue:
    return _save("New campaign")


@blueprint.post("/<id:campaign_id>/edit")
@requires(Permission.EDIT_CAMPAIGNS)
def save_edit(campaign_id: int) -> ResponseReturnValue:
    """The form's key names the draft, so the text is kept even if that has been discarded meanwhile."""
    return _save("Edit campaign")


def _save(heading: str) -> ResponseReturnValue:
    form = ComposeForm()
    if not form.validate():
        if form.key.errors:
            abort(400)
        return _render(form, heading, 422)
    try:
        with transaction() as session:
            key = UUID(form.key.data)
            campaign = drafts.save(session, key, form.draft(), settings=settings(), actor=actor())
    except InvalidInput as error:
        form.show(error)
        return _render(form, heading, 422)
    except Conflict as error:
        flash(f"{error} If you go on, this becomes a second campaign.", "warning")
        form.start_another()
        return _render(form, "New campaign", 409)
    return redirect(url_for("review.show", campaign_id=campaign.id), 303)


def _render(form: ComposeForm, heading: str, status: int = 200) -> ResponseReturnValue:
    page = render_template(
        "compose/form.html", form=form, heading=heading, several_apps=bool(settings().apps)
    )
    return page, status, KEPT_FOR_BACK
