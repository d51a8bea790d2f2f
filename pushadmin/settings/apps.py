"""What one app sends with. The first field of each provider is the one that declares it."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr
from pydantic_settings import NoDecode

DEFAULT_APP = "default"
APP_NAME = r"[a-z][a-z0-9_-]{0,39}"
LABEL = "[A-Za-z0-9-]+"
DOMAIN = rf"(?:{LABEL}\.)+[A-Za-z][A-Za-z0-9-]+"

ProviderName = Literal["fcm", "apns", "rustore", "webpush"]
PROVIDERS: tuple[ProviderName, ...] = get_args(ProviderName)


def _https_origin(value: str) -> str:
    url = urlsplit(value)
    has_more = url.path.strip("/") or url.query or url.fragment or "@" in url.netloc
    if url.scheme != "https" or not url.hostname or url.port == 0 or has_more:
        raise ValueError("it must be an origin with no path, such as https://example.com")
    return f"https://{url.netloc.lower()}"


def _header_secret(secret: SecretStr) -> SecretStr:
    value = secret.get_secret_value().strip()
    if not re.fullmatch("[!-~]+", value):
        raise ValueError('it must be the token alone, with no "Bearer", space or line break in it')
    return SecretStr(value)


def _contact(value: str) -> str:
    match = re.fullmatch(rf"mailto:[^@\s:]+@({DOMAIN})|https://({DOMAIN})(?::[0-9]+)?(?:/\S*)?", value)
    if not match or (match[1] or match[2]).lower().endswith((".localhost", ".local", ".invalid")):
        raise ValueError(
            "it must be a mailto: or https: address on a public domain, such as mailto:push@example.com, "
            "or Apple refuses every push"
        )
    return value


def _host_pattern(value: str) -> str:
    if not re.fullmatch(rf"(?:\*\.{DOMAIN}|{LABEL}(?:\.{LABEL})*)(?::[1-9][0-9]{{0,4}})?", value):
        raise ValueError("each entry must be a host, host:port or *.example.com, with no scheme or path")
    return value


def _listed(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value) if value.lstrip().startswith("[") else value.replace(",", " ").split()
    except ValueError:
        raise ValueError('it must be a JSON list, such as ["push.example.com"]') from None


Origin = Annotated[str, AfterValidator(_https_origin)]
HostPattern = Annotated[str, AfterValidator(_host_pattern)]


class Group(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        allow_inf_nan=False,
    )


class FcmSettings(Group):
    project_id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9.:_-]*$")
    service_account_file: Path
    base_url: Origin = "https://fcm.googleapis.com"


class ApnsSettings(Group):
    team_id: str = Field(pattern=r"^[A-Za-z0-9]{10}$")
    key_id: str = Field(pattern=r"^[A-Za-z0-9]{10}$")
    key_file: Path
    topic: str = Field(pattern=r"^[A-Za-z0-9._-]+$")
    base_url: Origin = "https://api.push.apple.com"
    sandbox_url: Origin = "https://api.sandbox.push.apple.com"


class RustoreSettings(Group):
    project_id: str = Field(pattern=r"^[A-Za-z0-9_-]+$")
    service_token: Annotated[SecretStr, AfterValidator(_header_secret)]
    base_url: Origin = "https://vkpns.rustore.ru"


class WebpushSettings(Group):
    subject: Annotated[str, AfterValidator(_contact)]
    key_file: Path
    allowed_hosts: Annotated[tuple[HostPattern, ...], NoDecode, BeforeValidator(_listed)] = (
        "fcm.googleapis.com",
        "jmt17.google.com",
        "android.googleapis.com",
        "updates.push.services.mozilla.com",
        "*.push.apple.com",
        "*.notify.windows.com",
    )


class DefaultOptions(Group):
    """What a message's own `options` are laid over."""

    sound: str | None = None
    badge: int | None = Field(None, ge=0)
    channel: str | None = None
    android: dict[str, Any] | None = None
    apns: dict[str, Any] | None = None
    webpush: dict[str, Any] | None = None


class AppSettings(Group):
    fcm: FcmSettings | None = None
    apns: ApnsSettings | None = None
    rustore: RustoreSettings | None = None
    webpush: WebpushSettings | None = None
    web_origin: Origin | None = None
    android_display: Literal["system", "app"] = "system"
    options: DefaultOptions = DefaultOptions()

    @property
    def declared(self) -> list[str]:
        return [name for name in PROVIDERS if getattr(self, name)]
