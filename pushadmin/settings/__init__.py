"""Settings, from `PUSHADMIN_*` variables and `pushadmin.toml`."""

from pushadmin.settings.apps import (
    DEFAULT_APP,
    PROVIDERS,
    ApnsSettings,
    AppSettings,
    FcmSettings,
    RustoreSettings,
    WebpushSettings,
)
from pushadmin.settings.loading import Settings, load_settings, where_to_set
from pushadmin.settings.tuning import Tuning

__all__ = [
    "DEFAULT_APP",
    "PROVIDERS",
    "ApnsSettings",
    "AppSettings",
    "FcmSettings",
    "RustoreSettings",
    "Settings",
    "Tuning",
    "WebpushSettings",
    "load_settings",
    "where_to_set",
]
