"""Whether every provider will take a message."""

import re
import time
from collections.abc import Callable
from typing import Generic, TypeVar
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from pushadmin.errors import InvalidInput
from pushadmin.providers import payloads
from pushadmin.providers.contract import Content
from pushadmin.providers.options import check_data, check_options
from pushadmin.settings import AppSettings

# Browsers drop tabs and line breaks from a URL and read `\` as `/`, so either could hide a second slash.
LINK = re.compile(r"/(?!/)[^\\\x00-\x1f\x7f]*")
LONGEST_RUSTORE_TOKEN = 64

Payload = TypeVar("Payload")


def check_content(content: Content, app: AppSettings | None = None) -> None:
    """Pass the app where it is known: its default options, origin and display add to the size."""
    app = app or AppSettings()
    _check_shape(content)
    if not (content.silent or content.title.strip() or content.body.strip()):
        raise InvalidInput("A push that is not silent needs a title or a body.", field="title")
    for key, value in payloads.text_sent_as_data(content, app).items():
        if content.data.get(key, value) != value:
            raise InvalidInput(
                f"The data key {key!r} is needed for this push's own {key}: use another name.", field="data"
            )
    excess, provider = max(_bytes_over_limit(content, app))
    if excess > 0:
        field = _largest_field(content)
        raise InvalidInput(
            f"The push is {excess:,} byte{'s' * (excess > 1)} too large for {provider}. "
            f"Its largest part is the {field}.",
            field=field,
        )


class Prepared(Generic[Payload]):
    """A provider's payload for each message, kept for as long as the message's `Content` lives."""

    def __init__(self, build: Callable[[Content, AppSettings], Payload], app: AppSettings) -> None:
        self._build = build
        self._app = app
        self._payloads: WeakKeyDictionary[Content, Payload | None] = WeakKeyDictionary()

    def of(self, content: Content) -> Payload | None:
        """None for a malformed message, which an app can enqueue in SQL without `check_content`."""
        try:
            return self._payloads[content]
        except KeyError:
            payload = self._payloads[content] = self._build_if_valid(content)
            return payload

    def _build_if_valid(self, content: Content) -> Payload | None:
        try:
            _check_shape(content)
        except InvalidInput:
            return None
        return self._build(content, self._app)


def _check_shape(content: Content) -> None:
    check_data(content.data)
    check_options(content.options)
    for field, text in {**_texts(content), "category": content.category}.items():
        if re.search("[\ud800-\udfff]", text):
            raise InvalidInput(f"The {field} holds half of a character, and cannot be sent.", field=field)
    if content.link and not LINK.fullmatch(content.link):
        raise InvalidInput(
            "The link must be a path in the app, such as /chats/12: exactly one slash at the start, "
            "and no backslash or line break.",
            field="link",
        )
    if content.image and not _is_https_url(content.image):
        raise InvalidInput("The image must be a full https:// address, with no spaces.", field="image")


def _is_https_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        is_whole = url.scheme == "https" and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
    return is_whole and text.isprintable() and not re.search(r"[ \\]", text)


def _bytes_over_limit(content: Content, app: AppSettings) -> list[tuple[int, str]]:
    longest = (payloads.LONGEST_TTL, time.time())
    rustore = payloads.rustore_message(content, app).fill(*longest)
    excess = [
        (len(payloads.fcm_message(content, app).fill(*longest)) - payloads.MAX_BYTES, "FCM"),
        (len(payloads.apns_payload(content, app)) - payloads.MAX_BYTES, "APNs"),
        (len(payloads.addressed(rustore, "x" * LONGEST_RUSTORE_TOKEN)) - payloads.MAX_BYTES, "RuStore"),
    ]
    if not content.silent:
        excess.append((len(payloads.webpush_payload(content, app)) - payloads.MAX_WEBPUSH_BYTES, "Web Push"))
    return excess


def _texts(content: Content) -> dict[str, str]:
    return {
        "title": content.title,
        "body": content.body,
        "link": content.link or "",
        "image": content.image or "",
        "data": "".join(key + value for key, value in content.data.items()),
    }


def _largest_field(content: Content) -> str:
    parts = {**_texts(content), "data": dict(content.data), "options": dict(content.options)}
    sent = ["link", "data", "options"] if content.silent else list(parts)
    return max(sent, key=lambda field: len(payloads.compact(parts[field])))
