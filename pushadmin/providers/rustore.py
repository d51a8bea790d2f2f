"""RuStore Push."""

import httpx

from pushadmin.providers import findings, payloads, replies
from pushadmin.providers.connections import Reply
from pushadmin.providers.content import Prepared
from pushadmin.providers.contract import Answer, Finding, Push, Reason, Target, Verdict
from pushadmin.providers.setup import Setup, digest
from pushadmin.providers.transport import Transport
from pushadmin.settings import RustoreSettings

# RuStore no longer documents a dry run, so the check sends to a token that no device has.
NOBODY = "pushadmin-doctor-dead-token"
TRIAL = payloads.addressed(b'{"data":{"check":"1"}}', NOBODY)


class Rustore:
    name = "rustore"

    def __init__(self, settings: RustoreSettings, setup: Setup) -> None:
        secret = settings.service_token.get_secret_value()
        self._settings = settings
        self._setup = setup
        self._path = f"/v1/projects/{settings.project_id}/messages:send"
        # RuStore does not say that it speaks HTTP/2.
        self._transport = Transport(setup.network, settings.base_url, "1.1")
        self._messages = Prepared(payloads.rustore_message, setup.app)
        self.credential_id = digest(settings.base_url, settings.project_id, secret)
        self.quota_id = f"rustore:{settings.project_id}"

    def scope(self, target: Target) -> None:
        return None

    async def send(self, push: Push) -> Answer | None:
        template, token = self._messages.of(push.content), push.target.token
        if template is None:
            return Answer(Verdict.MESSAGE_REJECTED, Reason.INVALID_MESSAGE)
        ttl, now = payloads.seconds_left(push.expires_at), self._setup.clock()
        message = template.fill_within(payloads.rustore_limit(token), ttl, now, push.receipt)
        if message is None:
            return Answer(Verdict.MESSAGE_REJECTED, Reason.TOO_LARGE)
        if not push.may_start():
            return None
        body = payloads.addressed(message, token)
        try:
            return classify(await self._post(body))
        except httpx.TransportError as error:
            return replies.unanswered(error)

    async def check(self) -> list[Finding]:
        try:
            return [self._explain(classify(await self._post(TRIAL)))]
        except httpx.TransportError as error:
            return [findings.unreachable(self._settings.base_url, error)]

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def _post(self, body: bytes) -> Reply:
        bearer = f"Bearer {self._settings.service_token.get_secret_value()}"
        headers = [("authorization", bearer), ("content-type", "application/json")]
        return await self._transport.post(self._path, headers, body)

    def _explain(self, answer: Answer) -> Finding:
        project, origin, where = self._settings.project_id, self._settings.base_url, self._setup.where
        if answer.verdict in findings.PAST_THE_CREDENTIALS:
            return Finding("ok", "RuStore took the service token, in a push to a made-up device.")
        if answer.reason is Reason.WRONG_ADDRESS:
            return Finding(
                "problem", f"{origin} is not RuStore Push.", f"Check {where('rustore', 'base_url')}."
            )
        if answer.verdict is not Verdict.CREDENTIALS:
            return findings.inconclusive(origin, answer)
        return Finding(
            "problem",
            f"RuStore refused the service token for the project {project}.",
            f"Copy both again from RuStore Console. The token is {where('rustore', 'service_token')}.",
        )


def classify(reply: Reply) -> Answer:
    status, body = reply.status, replies.json_object(reply)
    # A 200 with a page for its body comes from something between us and RuStore.
    if status == 200 and (body is not None or not reply.body):
        return Answer(Verdict.ACCEPTED, Reason.ACCEPTED)

    # Some refusals come without the wrapper.
    error = body.get("error", body) if body else None
    code, text = replies.text_at(error, "status"), replies.text_at(error, "message").lower()
    if status == 429:
        return replies.throttled(reply)
    if status == 404:
        if code == "NOT_FOUND":
            return Answer(Verdict.TARGET_INVALID, Reason.UNREGISTERED)
        return Answer(Verdict.CREDENTIALS, Reason.WRONG_ADDRESS)
    if not (code or text):
        return replies.transient(reply)
    if status == 401:
        return Answer(Verdict.CREDENTIALS, Reason.CREDENTIALS_REFUSED)
    if status == 403:
        if "senderid mismatch" in text:
            return Answer(Verdict.WRONG_PROVIDER_OR_ENVIRONMENT, Reason.WRONG_PROJECT)
        return Answer(Verdict.CREDENTIALS, Reason.PERMISSION_DENIED)
    if status == 400:
        # Only at the start: a complaint about the payload may quote it, and so say anything.
        if text.removeprefix("the ").removeprefix("invalid ").startswith("registration token"):
            return Answer(Verdict.TARGET_INVALID, Reason.INVALID_TOKEN)
        return Answer(Verdict.MESSAGE_REJECTED, Reason.INVALID_MESSAGE)
    return replies.transient(reply)
