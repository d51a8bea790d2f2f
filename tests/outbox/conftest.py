from contextlib import ExitStack, closing

import psycopg
import pytest


@pytest.fixture
def connect(database_url):
    """Opens connections as an app would. Nothing commits unless the test says so."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(closing(psycopg.connect(database_url, **options)))


@pytest.fixture
def backend(connect):
    """An app's connection on which each call commits."""
    return connect(autocommit=True)
