"""What can be told about a token from its form alone. No error here quotes one."""

import base64
import re
from collections.abc import Iterable
from typing import NamedTuple

from cryptography.hazmat.primitives.asymmetric import ec

from pushadmin.errors import InvalidInput
from pushadmin.providers.contract import Target
from pushadmin.settings import PROVIDERS

# Edge's endpoints, the longest tokens in use, have about 500 characters.
MAX_TOKEN_LENGTH = 4096
AUTH_BYTES = 16
POINT_BYTES = 65

HEX = re.compile(r"[0-9a-fA-F]+")
USUAL_APNS_LENGTH = 64
FCM_MARK = ":APA91b"
HOST = r"[a-z0-9-]+(?:\.[a-z0-9-]+)*"
# Narrower than a URL, so that no parser can find another host in it: no user info, backslash or fragment.
ENDPOINT = re.compile(
    rf"https://(?P<host>{HOST})(?::(?P<port>[1-9][0-9]{{0,4}}))?(?P<path>/[\w.~%!$&'()*+,;=:@/?-]*)",
    re.ASCII | re.IGNORECASE,
)


class Endpoint(NamedTuple):
    host: str  # with its port, unless that is 443
    path: str


class SubscriptionKeys(NamedTuple):
    public_key: ec.EllipticCurvePublicKey
    point: bytes
    auth: bytes

    def __repr__(self) -> str:
        return "SubscriptionKeys()"


def could_be(provider_name: str, target: Target) -> bool:
    """False only where it is certain, since a provider that is ruled out is never asked."""
    token = target.token.strip()
    if _is_url(token) or provider_name == "webpush":
        return _is_url(token) and provider_name == "webpush"
    is_hex = HEX.fullmatch(token) is not None
    if provider_name == "apns":
        return is_hex
    if provider_name == "fcm":
        return not (is_hex and len(token) >= USUAL_APNS_LENGTH)
    return provider_name == "rustore" and FCM_MARK not in f":{token}"


def check_token(provider_name: str | None, target: Target, allowed_hosts: Iterable[str]) -> None:
    token = target.token.strip()
    if provider_name is not None and provider_name not in PROVIDERS:
        raise InvalidInput(f"The provider must be one of {', '.join(PROVIDERS)}.", field="provider")
    if not token:
        raise _invalid("The token is empty.")
    if len(token) > MAX_TOKEN_LENGTH:
        raise _invalid(f"The token is longer than {MAX_TOKEN_LENGTH:,} characters.")
    if not re.fullmatch("[!-~]+", token):
        raise _invalid("The token holds a space, or a character that no provider's tokens have.")
    if provider_name == "apns" and not HEX.fullmatch(token):
        raise _invalid("An APNs token is made of hexadecimal digits. Is this one from FCM?")
    if provider_name in ("fcm", "rustore") and _is_url(token):
        raise _invalid("The token is a web address, so its provider must be webpush.")
    if provider_name == "webpush" or _is_url(token):
        endpoint = parse_endpoint(token)
        if endpoint is None:
            raise _invalid("A Web Push token must be the subscription's endpoint: a plain https:// address.")
        if not is_allowed(endpoint.host, allowed_hosts):
            raise _invalid("The endpoint is not at a push service that WEBPUSH__ALLOWED_HOSTS lists.")
        subscription_keys(target)


def parse_endpoint(token: str) -> Endpoint | None:
    match = ENDPOINT.fullmatch(token)
    if match is None or int(match["port"] or 0) > 65535:
        return None
    port = "" if match["port"] in (None, "443") else f":{match['port']}"
    return Endpoint(match["host"].lower() + port, match["path"])


def is_allowed(host: str, allowed_hosts: Iterable[str]) -> bool:
    """A port other than 443 has to be listed with its host. `*.` stands for any subdomain."""
    patterns = (pattern.lower().removesuffix(":443") for pattern in allowed_hosts)
    return any(host.endswith(p[1:]) if p.startswith("*.") else host == p for p in patterns)


def subscription_keys(target: Target) -> SubscriptionKeys:
    point, auth = _decode(target.p256dh, "p256dh", POINT_BYTES), _decode(target.auth, "auth", AUTH_BYTES)
    try:
        public_key = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
    except ValueError:
        raise InvalidInput("The subscription's p256dh is not a P-256 public key.", field="p256dh") from None
    return SubscriptionKeys(public_key, point, auth)


def _decode(text: str | None, field: str, length: int) -> bytes:
    unpadded = (text or "").strip().rstrip("=")
    try:
        value = base64.b64decode(unpadded + "=" * (-len(unpadded) % 4), altchars=b"-_", validate=True)
    except ValueError:
        value = b""
    if len(value) != length:
        raise InvalidInput(
            f"A Web Push subscription needs its {field}: {length} bytes in base64url.", field=field
        )
    return value


def _is_url(token: str) -> bool:
    return "://" in token


def _invalid(message: str) -> InvalidInput:
    return InvalidInput(message, field="token")
