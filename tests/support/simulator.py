"""A pytest plugin: one simulator process for the whole run, reset for each test."""

import pytest

from pushadmin.simulator import Simulator


@pytest.fixture(scope="session")
def simulator_process(tmp_path_factory):
    with Simulator(tmp_path_factory.mktemp("simulator")) as simulator:
        yield simulator


@pytest.fixture
def simulator(simulator_process):
    simulator_process.reset()
    return simulator_process
