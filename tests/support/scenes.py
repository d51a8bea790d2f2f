"""Sample data that gives every screen something to show."""

from datetime import UTC, datetime

from pushadmin.campaigns import reports, watching
from pushadmin.people import refusal_runs
from pushadmin.providers.contract import Reason, fingerprint
from pushadmin.queue import claim, holds, settle
from pushadmin.queue.settle import Outcome, Step
from pushadmin.queue.terms import Result
from tests.support import factories
from tests.support.console import NEXT_WEEK, add_campaign, add_draft

APPLE = "default/apns/production"


def end_deliveries(database, campaign_id, count, result=Result.ACCEPTED, reason=Reason.ACCEPTED):
    """Does a worker's part for the next people in the queue."""
    with database.transaction() as session:
        [message_id] = reports.messages_of(session, [campaign_id])
        claimed, _ = claim.bulk(session, count, 60, message_id=message_id, cursor=None)
        assert len(claimed) == count
        device = {one.id: fingerprint(f"token-{one.recipient_id}") for one in claimed}
        steps = [Step(one, [Outcome(result, reason, device[one.id], "fcm", "android")]) for one in claimed]
        settle.settle(session, steps)
        watching.watch(session)


def refuse_most_tokens(database, route=APPLE, reason=Reason.WRONG_ENVIRONMENT):
    with database.transaction() as session:
        refusal_runs.count(session, route, refused=500, accepted=0, reason=reason)


def hold(database, gate="default/fcm", reason=Reason.CREDENTIALS_REFUSED):
    with database.transaction() as session:
        holds.place(session, gate, "sample-credential", reason=reason, trial_in=600)


def add_disabled_device(database, recipient_id, token):
    refused = {"refused_by": "default/fcm", "refusal": Reason.UNREGISTERED, "disabled_at": datetime.now(UTC)}
    factories.add_device(database, recipient_id, token, **refused)


def busy_day(database, text="Spring sale"):
    """Returns the address of each kind of page. `text` goes wherever people can type."""
    first, *_ = factories.add_people(database, 40)
    add_disabled_device(database, first, "token-of-an-old-phone")
    factories.enqueue(database, [first, text], key=text, category=text)
    content = {"title": text, "body": text, "link": f"/{text}"}
    draft = add_draft(database, **content)
    scheduled = add_campaign(database, **content, wall_time=NEXT_WEEK, timezone="Asia/Tokyo")
    sending = add_campaign(database, **content)
    end_deliveries(database, sending, 3, Result.FAILED, Reason.UNREGISTERED)
    end_deliveries(database, sending, 20)
    refuse_most_tokens(database)
    hold(database)
    return [
        "/campaigns",
        "/campaigns/new",
        f"/campaigns/{draft}",
        f"/campaigns/{draft}/edit",
        f"/campaigns/{draft}/review",
        f"/campaigns/{scheduled}",
        f"/campaigns/{sending}",
        "/delivery",
        "/people",
        f"/people/person?id={first}",
        "/audit",
    ]
