from pushadmin.people import refusal_runs
from tests.support import factories, scenes
from tests.support.console import add_campaign, words

NOTHING_YET = "Nothing has gone out"


def follow_up(database):
    with database.transaction() as session:
        refusal_runs.follow_up(session)


def spare_a_device(database):
    refused = {"flag": "spared", "refused_by": scenes.APPLE, "refusal": "wrong_environment"}
    factories.add_person(database, "ann", "a", provider="apns", **refused)
    scenes.refuse_most_tokens(database)


def test_everyone_sees_who_paused_delivery_and_why(admin, marketer):
    admin.submit("/delivery/pause", reason="Wrong prices")
    page = marketer.read("/campaigns/new")
    assert "Delivery is paused. Paused by admin@example.com" in page
    assert "UTC: Wrong prices" in page
    assert "Resume delivery" not in marketer.read("/delivery")
    assert "paused already" in words(admin.submit("/delivery/pause"))

    admin.submit("/delivery/resume")
    assert "Delivery is paused" not in marketer.read("/campaigns/new")
    assert "Paused delivery everything Reason: Wrong prices" in admin.read("/audit")


def test_an_overlong_reason_pauses_nothing(admin, sql):
    assert "at most 300 characters" in words(admin.submit("/delivery/pause", reason="x" * 301))
    assert sql.count("pause") == 0


def test_the_page_counts_the_backlog_and_the_last_day(support, database):
    assert NOTHING_YET in support.get("/delivery").text
    factories.add_people(database, 9)
    campaign_id = add_campaign(database)
    scenes.end_deliveries(database, campaign_id, 4)
    scenes.end_deliveries(database, campaign_id, 2, "failed", "unregistered")
    page = support.read("/delivery")
    assert "3 in the queue" in page
    assert "Accepted 4 Failed 2 Skipped 0" in page
    assert NOTHING_YET not in support.get("/delivery").text


def test_a_held_provider_is_named_with_its_reason_and_a_remedy(support, database):
    scenes.hold(database, "rider/apns/sandbox", "topic_refused")
    assert "Sending through APNs (sandbox, rider app) is on hold" in support.read("/people")
    page = support.read("/delivery")
    assert "Apple refused the app's bundle id" in page
    assert "Check that APNS__TOPIC" in page


def test_tokens_refused_in_bulk_raise_an_alert_that_names_the_cause(admin, support, database):
    spare_a_device(database)
    assert "Most tokens are being refused by APNs (production)" in support.read("/campaigns")
    page = support.read("/delivery")
    assert "The wrong environment. Apple answers BadDeviceToken" in page
    assert "Spared so far: 1." in page
    assert "Undo" not in page
    assert "Undo" in admin.read("/delivery")


def test_undoing_keeps_the_devices(admin, database, sql):
    spare_a_device(database)
    assert "is refusing most tokens" not in words(admin.submit("/delivery/refusals/undo", route=scenes.APPLE))
    follow_up(database)
    assert sql("SELECT disabled_at, flag FROM pushadmin.device") == [(None, None)]
    assert sql.count("audit_entry WHERE action = 'refusals.undo'") == 1


def test_confirming_disables_them_and_a_second_answer_changes_nothing(admin, database, sql):
    spare_a_device(database)
    admin.submit("/delivery/refusals/confirm", route=scenes.APPLE)
    assert "answered already" in words(admin.submit("/delivery/refusals/undo", route=scenes.APPLE))
    follow_up(database)
    assert sql.count("device WHERE disabled_at IS NOT NULL") == 1
    assert sql("SELECT action FROM pushadmin.audit_entry WHERE subject <> ''") == [("refusals.confirm",)]
