"""One message, in the shape that each provider takes. Each is serialized once, however many get it."""

import hashlib
import re
import secrets
import time
from collections.abc import Mapping
from functools import lru_cache
from json.encoder import encode_basestring_ascii
from typing import Any
from urllib.parse import quote

from pushadmin.providers.contract import Content
from pushadmin.providers.options import OUR_KEYS, Json, compact, merge, resolve
from pushadmin.settings import AppSettings

MAX_BYTES = 4096
# What is left of 4096 bytes after Web Push's encryption.
MAX_WEBPUSH_BYTES = 3993
# Four weeks: the most that FCM takes, and no more than the others keep.
LONGEST_TTL = 2_419_200
MAX_LABEL = 50
# More than the names, headers, label and receipts that any payload puts around a message.
MOST_FRAMING_BYTES = 1000
RUSTORE_FIELDS = (
    "title",
    "body",
    "icon",
    "color",
    "image",
    "channel_id",
    "click_action",
    "click_action_type",
)

# Stand-ins for what differs between sends. They are random so that no message's text can hold one.
_TTL, _EXPIRATION, _RECEIPT = (secrets.token_hex(16) for _ in range(3))
# It is written into JSON as it is, so it must need no escaping.
_PLAIN_RECEIPT = re.compile(r"[!#-\[\]-~]{1,400}")


def seconds_left(expires_at: float) -> int:
    # At least 1, because Edge and Safari refuse 0.
    return int(max(1, min(expires_at - time.monotonic(), LONGEST_TTL)))


class Template:
    """A serialized payload, still without its time left and its receipt."""

    def __init__(self, message: Json) -> None:
        text = compact(message).replace(b"%", b"%%")
        self._text = (
            text.replace(_TTL.encode(), b"%(ttl)d")
            .replace(_EXPIRATION.encode(), b"%(expiration)d")
            .replace(_RECEIPT.encode(), b"%(receipt)b")
        )

    def fill(self, ttl: int, now: float, receipt: str | None) -> bytes:
        # Its place is just before the closing quote of `push_id`.
        member = b'","push_receipt":"%b' % receipt.encode() if receipt else b""
        return self._text % {b"ttl": ttl, b"expiration": int(now) + ttl, b"receipt": member}

    def fill_within(self, limit: int, ttl: int, now: float, receipt: str | None) -> bytes | None:
        """Gives up the receipt before it gives up the push."""
        if receipt and _PLAIN_RECEIPT.fullmatch(receipt):
            payload = self.fill(ttl, now, receipt)
            if len(payload) <= limit:
                return payload
        payload = self.fill(ttl, now, None)
        return payload if len(payload) <= limit else None


def addressed(message: bytes, token: str) -> bytes:
    """The request body, for FCM and RuStore alike."""
    return b'{"message":{"token":%b,%b}' % (encode_basestring_ascii(token).encode(), message[1:])


def rustore_limit(token: str) -> int:
    """RuStore does not say what it counts, so the whole request is kept within its limit."""
    return MAX_BYTES - len(addressed(b"{", token)) + 1


def fcm_message(content: Content, app: AppSettings) -> Template:
    """With a block for every platform, because a device's stored platform may be missing or wrong."""
    options = _options(content, app)
    message = _android_message(content, app, options)
    android = message["android"]
    # Android demotes an app whose high-priority messages show nothing.
    android.setdefault("priority", "high" if content.urgent and not content.silent else "normal")
    if "notification" in message:
        android["notification"].pop("click_action_type", None)  # RuStore's alone
        android["notification"]["tag"] = content.push_id

    # Without the common notification block, the other platforms each need the text for themselves.
    text = {} if "notification" in message or content.silent else _text(content)
    apns = _apns_body(content, options, alert={name: text[name] for name in text if name != "image"})
    message["apns"] = {"headers": {**apns_headers(content), "apns-expiration": _EXPIRATION}, "payload": apns}
    message["webpush"] = {"headers": {"TTL": _TTL, "Urgency": urgency(content)}}
    if not content.silent:
        shown = merge(text, options["webpush"].get("notification", {}))
        message["webpush"]["notification"] = {**shown, "tag": content.push_id}
        if content.link and app.web_origin:
            message["webpush"]["fcm_options"] = {"link": _web_link(content, app.web_origin)}
    if "image" in text:
        message["apns"]["fcm_options"] = {"image": text["image"]}
    if content.category:
        message["fcm_options"] = {"analytics_label": analytics_label(content.category)}
    return Template(message)


def rustore_message(content: Content, app: AppSettings) -> Template:
    message = _android_message(content, app, _options(content, app))
    android = message["android"]
    message["data"] = android.get("data", message["data"])
    message["android"] = {"ttl": android["ttl"]}
    if known := {
        name: value for name, value in android.get("notification", {}).items() if name in RUSTORE_FIELDS
    }:
        message["android"]["notification"] = known
    return Template(message)


def apns_payload(content: Content, app: AppSettings) -> Template:
    alert = {} if content.silent else _text(content)
    image = {"image": alert.pop("image")} if "image" in alert else {}
    body = _apns_body(content, _options(content, app), alert)
    return Template({**content.data, **image, **body, **_our_data(content)})


def apns_headers(content: Content) -> dict[str, str]:
    return {
        "apns-push-type": "background" if content.silent else "alert",
        "apns-priority": "10" if content.urgent and not content.silent else "5",
        "apns-collapse-id": content.push_id,
    }


def webpush_payload(content: Content, app: AppSettings) -> Template:
    shown: Json = {"title": "", **_text(content), "data": dict(content.data)}
    if app.web_origin:
        shown["navigate"] = _web_link(content, app.web_origin)
    payload = merge({"notification": shown}, _options(content, app)["webpush"])
    ours = {"push_receipt": None, **_our_data(content)}
    payload = merge(payload, {"notification": {"tag": content.push_id, "data": ours}})
    # Safari shows a declarative push by itself, if it has both of these.
    if payload["notification"].get("title") and payload["notification"].get("navigate"):
        payload = {"web_push": 8030, **payload}
    return Template(payload)


def urgency(content: Content) -> str:
    return "high" if content.urgent else "normal"


@lru_cache(maxsize=256)
def analytics_label(category: str) -> str:
    label = quote(category, safe="")
    if len(label) <= MAX_LABEL:
        return label
    # The digest keeps apart long names that begin alike.
    return f"{label[: MAX_LABEL - 9]}~{hashlib.sha256(category.encode()).hexdigest()[:8]}"


def text_sent_as_data(content: Content, app: AppSettings) -> dict[str, str]:
    """What takes a key beside the message's own data, on some platform."""
    if content.silent:
        return {}
    if app.android_display == "app":
        return _drawn_by_app(content, _options(content, app)["android"]["notification"])
    return {"image": content.image} if content.image else {}


def size_at_most(content: Content, app: AppSettings) -> int:
    """A quick bound on the largest payload, with a receipt of the usual length."""
    parts = [content.push_id, content.title, content.body, content.image, content.link, app.web_origin]
    # Nothing weighs more than five times: a link goes in two blocks of data, and percent-encoded for the web.
    return MOST_FRAMING_BYTES + 5 * len(compact([*parts, content.data, _options(content, app)]))


def _options(content: Content, app: AppSettings) -> Json:
    return resolve(vars(app.options), content.options)


def _text(content: Content) -> dict[str, str]:
    parts = {"title": content.title, "body": content.body, "image": content.image}
    return {name: value for name, value in parts.items() if value}


def _our_data(content: Content) -> dict[str, str]:
    return {"push_id": content.push_id + _RECEIPT, **({"link": content.link} if content.link else {})}


def _web_link(content: Content, origin: str) -> str:
    return origin + quote(content.link or "/", safe="%/?#[]@!$&'()*+,;=:")


def _android_message(content: Content, app: AppSettings, options: Json) -> Json:
    android = {**options["android"], "ttl": f"{_TTL}s"}
    notification = android.pop("notification")
    ours = _our_data(content)
    message: Json = {"android": android}
    if not content.silent and app.android_display == "app":
        ours = {**_drawn_by_app(content, notification), **ours}
    elif not content.silent:
        message["notification"] = _text(content)
        android["notification"] = dict(notification)
    message["data"] = {**content.data, **ours}
    if "data" in android:
        # On Android it takes the place of the common data.
        android["data"] = {**content.data, **android["data"], **ours}
    return message


def _drawn_by_app(content: Content, notification: Mapping[str, Any]) -> dict[str, str]:
    fields = {**_text(content), **notification}
    return {
        name: value if isinstance(value, str) else compact(value).decode()
        for name, value in fields.items()
        if name != "tag" and name not in OUR_KEYS
    }


def _apns_body(content: Content, options: Json, alert: Json) -> Json:
    aps: Json = {"alert": alert} if alert else {}
    if content.image and not content.silent:
        # Only the app's service extension can fetch an image.
        aps["mutable-content"] = 1
    body = merge({"aps": aps}, options["apns"])
    if content.silent:
        body = merge(body, {"aps": {"alert": None, "badge": None, "sound": None, "content-available": 1}})
    for name in ("push_receipt", *_our_data(content)):
        body.pop(name, None)
    return body
