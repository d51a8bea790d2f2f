import time


def wait_until(condition, *, seconds=60):
    """Returns what the condition returned. The limit is only there to end a test that has failed."""
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)
    return result
