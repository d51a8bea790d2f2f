"""Signing in and out."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask import session as cookie
from flask.typing import ResponseReturnValue
from flask_login import current_user, login_user, logout_user

from pushadmin.console.access import Open, Viewer, requires
from pushadmin.console.context import transaction
from pushadmin.providers.content import LINK
from pushadmin.staff import accounts, audit

blueprint = Blueprint("sign_in", __name__)


@blueprint.get("/login")
@requires(Open.TO_ANYONE)
def form() -> ResponseReturnValue:
    return redirect(_destination()) if current_user.is_authenticated else _render(email="", refused=False)


@blueprint.post("/login")
@requires(Open.TO_ANYONE)
def submit() -> ResponseReturnValue:
    email = request.form.get("email", "")
    with transaction() as session:
        account = accounts.find_by_email(session, email)
    if not accounts.password_matches(account, request.form.get("password", "")) or account is None:
        return _render(email=email, refused=True), 401
    with transaction() as session:
        audit.record(session, account.email, "account.sign_in")
    cookie.clear()
    login_user(Viewer(account))
    return redirect(_destination(), 303)


@blueprint.post("/logout")
@requires(Open.TO_STAFF)
def sign_out() -> ResponseReturnValue:
    logout_user()
    cookie.clear()
    return redirect(url_for(".form"), 303)


def _render(*, email: str, refused: bool) -> str:
    with transaction() as session:
        any_account = accounts.any_exist(session)
    return render_template("sign_in/form.html", email=email, refused=refused, any_account=any_account)


def _destination() -> str:
    """Only ever a path on this site."""
    wanted = request.args.get("next", "")
    return wanted if LINK.fullmatch(wanted) else url_for("campaigns.home")
