"""Eligibility rules as an app might write them."""

import threading

broken = threading.Event()


def only_even(candidates):
    if broken.is_set():
        raise RuntimeError("the app's own database is down")
    return [one for one in candidates if int(one.recipient_id[-1]) % 2 == 0]


def slow(candidates):
    threading.Event().wait(3)
    return candidates


def gives_ids(candidates):
    return [one.recipient_id for one in candidates]
