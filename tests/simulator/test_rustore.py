"""What the simulated RuStore refuses."""

import json

import pytest

from tests.simulator import senders


@pytest.fixture
def rustore(simulator, http):
    return senders.Rustore(simulator, http)


def test_the_service_token_must_be_the_projects(rustore, simulator, http):
    statuses = []
    riders = senders.Rustore(simulator, http, "rider").headers
    for rustore.headers in ({}, {"authorization": "Basic a"}, {"authorization": "Bearer made-up"}, riders):
        statuses.append(rustore.send().status_code)
    assert statuses == [401, 401, 403, 403]


def test_what_only_fcm_knows_is_refused(rustore, simulator):
    flaws = [
        {"android": {"priority": "high"}},
        {"android": {"collapse_key": "a"}},
        *[{"android": {"notification": {name: "a"}}} for name in ("tag", "sound", "channelId")],
        {"android": {"notification": {"click_action_type": 2}}},
        {"android": {"ttl": 60}},
        {"fcm_options": {"analytics_label": "a"}},
        {"apns": {}},
        {"data": {"from": "a"}},
        {"data": {"count": 1}},
        {"data": None, "notification": None},
    ]
    assert [rustore.send(**flaw).status_code for flaw in flaws] == [400] * len(flaws)
    dry_run = {"validate_only": True, "message": {"token": "a", "data": {"a": "b"}}}
    assert rustore.post(dry_run).status_code == 400
    assert simulator.received() == []
    assert rustore.send(android={"ttl": "3.5s", "notification": {"click_action_type": 1}}).json() == {}


def test_size_counts_the_whole_request(rustore, http):
    body = json.dumps({"message": {"token": "a", "data": {"a": "b"}}})
    answers = [http.post(rustore.url, headers=rustore.headers, content=body.ljust(n)) for n in (4096, 4097)]
    assert [each.status_code for each in answers] == [200, 400]


@pytest.mark.parametrize(
    ("issuer", "status"), [({"provider": "fcm"}, 404), ({"provider": "rustore", "project": "another"}, 403)]
)
def test_another_issuers_token_is_refused(rustore, simulator, issuer, status):
    simulator.register(rustore.token, **issuer)
    assert rustore.send().status_code == status
