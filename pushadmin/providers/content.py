"""Whether every provider will take a message, and making it so where that can be done."""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Generic, TypeVar
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from pushadmin.errors import InvalidInput
from pushadmin.providers import payloads
from pushadmin.providers.contract import Content
from pushadmin.providers.options import check_data, check_options, compact
from pushadmin.providers.shortening import shorten
from pushadmin.settings import AppSettings

# Browsers drop tabs and line breaks from a URL and read `\` as `/`, so either could hide a second slash.
LINK = re.compile(r"/(?!/)[^\\\x00-\x1f\x7f]*")
HALF_CHARACTER = re.compile("[\ud800-\udfff]")
LONGEST_RUSTORE_TOKEN = 64
RESERVED_RECEIPT = "r" * 120
# About what a lock screen shows. Text is cut shorter than this only when nothing else helps.
CHARACTERS_WORTH_KEEPING = 100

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
    excess, provider = (0, "") if _is_small(content, app) else max(_bytes_over_limit(content, app))
    if excess > 0:
        field = _largest_field(content)
        raise InvalidInput(
            f"The push is {excess:,} byte{'s' * (excess > 1)} too large for {provider}. "
            f"Its largest part is the {field}.",
            field=field,
        )


def bytes_left(content: Content, app: AppSettings) -> int:
    """The room in the tightest payload; negative when it is too large. Takes a half-typed link or image.

    A character may use several of these bytes, since some payloads carry the text more than once.
    """
    _check_serializable(content)
    return -max(_bytes_over_limit(content, app))[0]


def fit(content: Content, app: AppSettings) -> tuple[Content, tuple[str, ...]]:
    """Mends what an end user may have typed, and names each change. What it cannot mend, it leaves."""
    usable = replace(content, image=None) if content.image and not _is_https_url(content.image) else content
    try:
        _check_serializable(usable)
    except InvalidInput:
        return content, ()
    fitted = usable if _fits(usable, app) else _cut_down(usable, app) or usable
    if fitted is content:
        return content, ()
    changes = {
        "body_shortened": fitted.body != content.body,
        "title_shortened": fitted.title != content.title,
        "image_left_out": bool(content.image) and not fitted.image,
    }
    return fitted, tuple(name for name, happened in changes.items() if happened)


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


def _is_small(content: Content, app: AppSettings) -> bool:
    return payloads.size_at_most(content, app) <= payloads.MAX_WEBPUSH_BYTES


def _fits(content: Content, app: AppSettings) -> bool:
    return _is_small(content, app) or max(_bytes_over_limit(content, app))[0] <= 0


def _cut_down(content: Content, app: AppSettings) -> Content | None:
    def cut(whole: Content, keep: int) -> Content | None:
        body = shorten(whole.body, keep, lambda text: _fits(replace(whole, body=text), app))
        title = shorten(whole.title, keep, lambda text: _fits(replace(whole, body=body, title=text), app))
        shorter = replace(whole, body=body, title=title)
        return shorter if _fits(shorter, app) else None

    plain = replace(content, image=None)
    return cut(content, CHARACTERS_WORTH_KEEPING) or cut(plain, CHARACTERS_WORTH_KEEPING) or cut(plain, 0)


def _check_serializable(content: Content) -> None:
    check_data(content.data)
    check_options(content.options)
    for field, text in {**_texts(content), "category": content.category}.items():
        if not text.isascii() and HALF_CHARACTER.search(text):
            raise InvalidInput(f"The {field} holds half of a character, and cannot be sent.", field=field)


def _check_shape(content: Content) -> None:
    _check_serializable(content)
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
    return is_whole and text.isprintable() and " " not in text and "\\" not in text


def _bytes_over_limit(content: Content, app: AppSettings) -> list[tuple[int, str]]:
    limits = [
        ("FCM", payloads.fcm_message, payloads.MAX_BYTES),
        ("APNs", payloads.apns_payload, payloads.MAX_BYTES),
        ("RuStore", payloads.rustore_message, payloads.rustore_limit("x" * LONGEST_RUSTORE_TOKEN)),
    ]
    if not content.silent:
        limits.append(("Web Push", payloads.webpush_payload, payloads.MAX_WEBPUSH_BYTES))
    longest = (payloads.LONGEST_TTL, time.time(), RESERVED_RECEIPT)
    return [(len(build(content, app).fill(*longest)) - limit, name) for name, build, limit in limits]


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
    return max(sent, key=lambda field: len(compact(parts[field])))
