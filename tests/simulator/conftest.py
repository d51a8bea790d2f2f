import pytest

from tests.simulator import senders


@pytest.fixture
def http(simulator):
    with senders.client(simulator) as client:
        yield client


@pytest.fixture
def fcm(simulator, http):
    return senders.Fcm(simulator, http).sign_in()
