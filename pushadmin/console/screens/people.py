"""Finding one person, and what became of the messages to them."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from pushadmin.console.access import actor, requires
from pushadmin.console.context import action, settings, transaction
from pushadmin.console.wording import names, outcomes, reasons
from pushadmin.errors import Conflict, NotFound
from pushadmin.people import device_findings, records
from pushadmin.providers.contract import fingerprint
from pushadmin.queue import pause
from pushadmin.queue.gates import Gate
from pushadmin.queue.history import history
from pushadmin.staff import audit
from pushadmin.staff.roles import Permission

MESSAGES_SHOWN = 50

blueprint = Blueprint("people", __name__, url_prefix="/people")


@blueprint.get("")
@requires(Permission.LOOK_UP_PEOPLE)
def search() -> str:
    return render_template("people/search.html", found=None)


@blueprint.post("")
@requires(Permission.LOOK_UP_PEOPLE)
def find() -> ResponseReturnValue:
    """A POST whose text is never shown again, since it may be a token."""
    with transaction() as session:
        found = _matches(session, request.form.get("query", "").strip())
    if len(found) == 1:
        return redirect(url_for(".show", id=found[0]), 303)
    return render_template("people/search.html", found=found)


# The id is in the query because it is any text at all, and a path cannot hold `..`.
@blueprint.get("/person")
@requires(Permission.LOOK_UP_PEOPLE)
def show() -> str:
    recipient_id = request.args.get("id", "")
    with transaction() as session:
        if not _is_known(session, recipient_id):
            raise NotFound("Nobody has that id.")
        audit.record(session, actor(), "person.view", recipient_id)
        person = session.get(records.Recipient, recipient_id)
        devices = records.devices_of(session, recipient_id)
        entries = history(session, recipient_id, limit=MESSAGES_SHOWN)
        delivery_paused = pause.current(session) is not None
    return render_template(
        "people/show.html",
        recipient_id=recipient_id,
        person=person,
        devices=devices,
        entries=[(entry, outcomes.summarize(entry, delivery_paused=delivery_paused)) for entry in entries],
        most_entries=MESSAGES_SHOWN,
        retention_days=settings().tuning.outcome_retention_days,
        several_apps=bool(settings().apps),
        parse_gate=Gate.parse,
        names=names,
        outcomes=outcomes,
        reasons=reasons,
    )


@blueprint.post("/devices/<id:device_id>/restore")
@requires(Permission.MANAGE_DEVICES)
def restore_device(device_id: int) -> ResponseReturnValue:
    with transaction() as session:
        device = session.get(records.Device, device_id)
    if device is None:
        raise NotFound("That device has been removed, so it cannot be restored.")
    with action("You restored the device. It will be sent the next message.") as session:
        restored = device_findings.restore(session, device.recipient_id, device_id)
        if restored is None:
            raise Conflict("Only a device that a provider refused can be restored.")
        audit.record(session, actor(), "device.restore", device.recipient_id, fingerprint=restored)
    return redirect(url_for(".show", id=device.recipient_id), 303)


def _matches(session: Session, text: str) -> list[str]:
    if not text or "\0" in text:
        return []
    if owners := records.owners_of(session, fingerprint(text)):
        # It is a token, so it goes no further: the database's log would keep a slow statement's values.
        return sorted(owners)
    by_fingerprint = records.owners_of(session, text.lower()) if len(text) == len(fingerprint(text)) else []
    by_id = [text] if _is_known(session, text) else []
    return sorted({*by_id, *by_fingerprint})


def _is_known(session: Session, recipient_id: str) -> bool:
    """Also true of an id that an app has sent to but never registered, which is worth explaining."""
    if "\0" in recipient_id:
        return False
    return bool(session.get(records.Recipient, recipient_id) or history(session, recipient_id, limit=1))
