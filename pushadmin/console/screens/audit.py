"""The audit log."""

from flask import Blueprint, render_template

from pushadmin.console import paging
from pushadmin.console.access import requires
from pushadmin.console.context import transaction
from pushadmin.console.wording.actions import ACTIONS
from pushadmin.staff import audit
from pushadmin.staff.roles import Permission

blueprint = Blueprint("audit", __name__)


@blueprint.get("/audit")
@requires(Permission.SEE_AUDIT_LOG)
def index() -> str:
    with transaction() as session:
        page = paging.Page(audit.newest(session, before=paging.before(), limit=paging.PAGE_SIZE + 1))
    return render_template("audit/index.html", page=page, actions=ACTIONS)
