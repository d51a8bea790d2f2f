"""Drives real providers from ordinary, blocking tests."""

import asyncio
import secrets
import time

from pushadmin.providers.contract import Content, Push, Target
from pushadmin.providers.registry import build_providers

PUSH_ID = "0123456789abcdef0123456789abcdef"
PROVIDERS = ["fcm", "apns", "rustore", "webpush"]
# The subscription in RFC 8291's example.
P256DH = "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4"
AUTH = "BTBZMqHH6r4Tts7J_aSIgg"


def content(**fields):
    return Content(**{"push_id": PUSH_ID, "title": "New order", "body": "Two bags", **fields})


def push(target, message=None, *, seconds=3600, may_start=lambda: True, receipt=None):
    return Push(message or content(), target, time.monotonic() + seconds, may_start, receipt)


def device(provider, simulator=None, *, app="default", service="mozilla", **fields):
    if provider == "webpush":
        browser = simulator.subscribe(app=app, service=service)
        return Target(browser["endpoint"], p256dh=browser["p256dh"], auth=browser["auth"])
    return Target(
        secrets.token_hex(32) if provider == "apns" else f"t-{secrets.token_hex(12).upper()}", **fields
    )


def browser_at(origin):
    return Target(f"{origin}/push/{secrets.token_hex(12)}", p256dh=P256DH, auth=AUTH)


def meaning(answer):
    return f"{answer.verdict} {answer.reason}"


class Clock:
    def __init__(self):
        self.ahead = 0

    def __call__(self):
        return time.time() + self.ahead


class Sender:
    def __init__(self, settings):
        self.clock = Clock()
        self.settings = settings
        self.apps = build_providers(settings, clock=self.clock)
        self._runner = asyncio.Runner()

    def __getitem__(self, name):
        return self.apps["default"][name]

    def send(self, name, target, message=None, *, app="default", **fields):
        return self._runner.run(self.apps[app][name].send(push(target, message, **fields)))

    def send_all(self, name, targets):
        async def at_once():
            message = content()
            return await asyncio.gather(*(self[name].send(push(target, message)) for target in targets))

        return self._runner.run(at_once())

    def check(self, name):
        return self._runner.run(self[name].check())

    def close(self):
        for providers in self.apps.values():
            for provider in providers.values():
                self._runner.run(provider.aclose())
        self._runner.close()
