from pushadmin.staff import controls
from tests.support.racing import overtake


def test_of_two_who_pause_the_first_is_recorded(database, sql):
    changed = overtake(
        database,
        lambda session: controls.pause_delivery(session, actor="ann", reason=" Wrong price "),
        lambda session: controls.pause_delivery(session, actor="bob"),
    )
    assert changed is False
    assert sql("SELECT paused_by, reason FROM pushadmin.pause") == [("ann", "Wrong price")]
    assert sql("SELECT actor, action FROM pushadmin.audit_entry") == [("ann", "delivery.pause")]


def test_of_two_who_resume_the_first_is_recorded(database, sql):
    with database.transaction() as session:
        controls.pause_delivery(session, actor="ann")
    changed = overtake(
        database,
        lambda session: controls.resume_delivery(session, actor="bob"),
        lambda session: controls.resume_delivery(session, actor="cat"),
    )
    assert changed is False
    assert sql("SELECT actor FROM pushadmin.audit_entry WHERE action = 'delivery.resume'") == [("bob",)]


def test_an_action_and_its_audit_entry_roll_back_together(database, sql):
    with database.transaction() as session:
        assert controls.pause_delivery(session, actor="ann")
        session.flush()
        session.rollback()
    assert sql.count("pause") == sql.count("audit_entry") == 0
