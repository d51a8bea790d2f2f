"""Who is signed in, and which routes they may use. A route that does not say is closed to everyone."""

from collections.abc import Callable
from enum import Enum
from typing import TypeVar

from flask import Flask, abort, current_app, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user

from pushadmin.console.context import transaction
from pushadmin.staff.accounts import Account
from pushadmin.staff.roles import Permission

View = TypeVar("View", bound=Callable[..., ResponseReturnValue])


class Open(Enum):
    """What a route names when it needs no permission."""

    TO_ANYONE = "anyone"
    TO_STAFF = "staff"


class Viewer(UserMixin):  # type: ignore[misc]
    def __init__(self, account: Account) -> None:
        self.id = account.id
        self.account = account


def install(app: Flask) -> None:
    manager = LoginManager()
    manager.user_loader(_load_viewer)
    # Its context processor would query the database for every page, the one for an outage too.
    manager.init_app(app, add_context_processor=False)
    app.before_request(_enforce)
    app.jinja_env.globals.update(current_user=current_user, can=can, Permission=Permission)


def requires(access: Permission | Open) -> Callable[[View], View]:
    def declare(view: View) -> View:
        view.access = access  # type: ignore[attr-defined]
        return view

    return declare


def can(permission: Permission) -> bool:
    return bool(current_user.is_authenticated and current_user.account.can(permission))


def actor() -> str:
    return str(current_user.account.email)


def _load_viewer(account_id: str) -> Viewer | None:
    with transaction() as session:
        account = session.get(Account, int(account_id))
    return Viewer(account) if account else None


def _enforce() -> ResponseReturnValue | None:
    if request.endpoint in (None, "static"):
        return None
    access = getattr(current_app.view_functions[str(request.endpoint)], "access", None)
    if access is Open.TO_ANYONE:
        return None
    if not current_user.is_authenticated:
        return _ask_to_sign_in()
    if access is not Open.TO_STAFF and not (isinstance(access, Permission) and can(access)):
        abort(403)
    return None


def _ask_to_sign_in() -> ResponseReturnValue:
    if request.headers.get("HX-Request"):
        # A redirect would put the sign-in form inside the fragment.
        return "", 401, {"HX-Refresh": "true"}
    wanted = request.url.removeprefix(request.host_url.rstrip("/"))
    returns = request.method == "GET" and request.path != "/"
    return redirect(url_for("sign_in.form", next=wanted if returns else None))
