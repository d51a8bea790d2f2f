"""A message's `options`: their shape, and how they are laid over an app's defaults."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from pushadmin.errors import InvalidInput

Json = dict[str, Any]

BLOCKS = ("android", "apns", "webpush")
NAMES = ("sound", "badge", "channel", *BLOCKS)
# Where the payloads have an object that ours is merged with.
OBJECTS = (("android", "notification"), ("android", "data"), ("apns", "aps"), ("webpush", "notification"))
MAX_DEPTH = 16
MAX_BADGE = 2**31 - 1

OUR_KEYS = frozenset({"push_id", "push_receipt", "link"})
PROVIDERS_KEYS = frozenset({"from", "message_type", "collapse_key", "notification", "aps"})
PROVIDERS_PREFIXES = ("google", "gcm")

_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False, default=dict)


def compact(value: Any) -> bytes:
    return _ENCODER.encode(value).encode()


def check_data(data: Any, field: str = "data") -> None:
    if not isinstance(data, Mapping):
        raise InvalidInput("The data must be an object of text values.", field=field)
    for key, value in data.items():
        if not isinstance(key, str) or not key:
            raise InvalidInput("Every data key must be text, and not empty.", field=field)
        if key in OUR_KEYS:
            raise InvalidInput(f"The data key {key!r} is set by pushadmin: use another name.", field=field)
        if key in PROVIDERS_KEYS or key.startswith(PROVIDERS_PREFIXES):
            raise InvalidInput(
                f"The data key {key[:60]!r} is reserved by a provider: use another name.", field=field
            )
        if not isinstance(value, str):
            raise InvalidInput(f"The value of the data key {key[:60]!r} must be text.", field=field)


def check_options(options: Any) -> None:
    if not isinstance(options, Mapping):
        raise _invalid("The options must be an object.")
    if not options:
        return
    for name, value in options.items():
        if name not in NAMES:
            raise _invalid(f"{str(name)[:60]!r} is not an option. The options are {', '.join(NAMES)}.")
        if value is None:
            continue
        if name in BLOCKS and not isinstance(value, Mapping):
            raise _invalid(f"The option {name} must be an object.")
        if name in ("sound", "channel") and not (isinstance(value, str) and value):
            raise _invalid(f"The option {name} must be text, and not empty.")
        if name == "badge" and not (type(value) is int and 0 <= value <= MAX_BADGE):
            raise _invalid("The option badge must be a whole number, 0 or more.")
    for block, name in OBJECTS:
        if not isinstance((options.get(block) or {}).get(name, {}), Mapping):
            raise _invalid(f"The option {block}.{name} must be an object.")
    android_data = (options.get("android") or {}).get("data", {})
    check_data({key: value for key, value in android_data.items() if value is not None}, "options")
    _check_depth(options, MAX_DEPTH)
    try:
        json.dumps(dict(options), allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError):
        raise _invalid("The options hold a value that JSON cannot carry.") from None


def resolve(defaults: Mapping[str, Any], own: Mapping[str, Any]) -> Json:
    """The three blocks, with the short options written into them. It is shared: change only a copy."""
    return _resolve(compact([defaults, own]))


# A personalised campaign has a `Content` for each person, and all of them have the same options.
@lru_cache(maxsize=64)
def _resolve(both: bytes) -> Json:
    defaults, own = json.loads(both)
    blocks = merge(merge({}, _spell_out(defaults)), _spell_out(own))
    return {name: blocks.get(name, {}) for name in BLOCKS}


def merge(base: Mapping[str, Any], top: Mapping[str, Any]) -> Json:
    """A JSON merge patch (RFC 7396): objects merge, null removes, and anything else replaces."""
    merged = dict(base)
    for name, value in top.items():
        if value is None:
            merged.pop(name, None)
        elif isinstance(value, dict):
            below = merged.get(name)
            merged[name] = merge(below if isinstance(below, dict) else {}, value)
        else:
            merged[name] = value
    return merged


def _spell_out(options: Mapping[str, Any]) -> Json:
    def renamed(**names: str) -> Json:
        return {name: options[short] for short, name in names.items() if short in options}

    android = _snake_case(options.get("android") or {})
    android["notification"] = {
        **renamed(sound="sound", badge="notification_count", channel="channel_id"),
        **_snake_case(android.get("notification", {})),
    }
    apns = dict(options.get("apns") or {})
    apns["aps"] = {**renamed(sound="sound", badge="badge"), **apns.get("aps", {})}
    return {"android": android, "apns": apns, "webpush": options.get("webpush") or {}}


def _snake_case(fields: Mapping[str, Any]) -> Json:
    # FCM takes both spellings, but not both at once, and RuStore takes only this one.
    return {re.sub("(?<=[a-z])([A-Z])", r"_\1", str(name)).lower(): value for name, value in fields.items()}


def _check_depth(value: Any, levels_left: int) -> None:
    if isinstance(value, Mapping | list | tuple):
        if not levels_left:
            raise _invalid(f"The options are nested more than {MAX_DEPTH} levels deep.")
        for item in value.values() if isinstance(value, Mapping) else value:
            _check_depth(item, levels_left - 1)


def _invalid(message: str) -> InvalidInput:
    return InvalidInput(message, field="options")
