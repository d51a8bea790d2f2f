"""Building every app's providers from the settings."""

import time
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from pushadmin.errors import ConfigurationError, InvalidInput
from pushadmin.providers.apns import Apns
from pushadmin.providers.apns_auth import Signers
from pushadmin.providers.connections import Network
from pushadmin.providers.contract import Provider
from pushadmin.providers.fcm import Fcm
from pushadmin.providers.options import check_options
from pushadmin.providers.rustore import Rustore
from pushadmin.providers.setup import Clock, KeyFile, Setup
from pushadmin.providers.webpush import Webpush
from pushadmin.settings import Settings


def build_providers(settings: Settings, *, clock: Clock = time.time) -> dict[str, dict[str, Provider]]:
    """By app, then by name. Reads every key file and connects to nothing, so it may precede a fork."""
    tuning = settings.tuning
    network = Network(tuning.transport, tuning.send_timeout_seconds, _read_roots(settings.ca_file))
    signers = Signers()
    return {
        name: _build_app(Setup(name, app, tuning, network, clock), signers)
        for name, app in settings.all_apps.items()
    }


def _build_app(setup: Setup, signers: Signers) -> dict[str, Provider]:
    app = setup.app
    try:
        check_options(app.options.model_dump(exclude_none=True))
    except InvalidInput as error:
        raise ConfigurationError(f"{error} Check {setup.where('options')}.") from None
    providers: list[Provider] = []
    if app.fcm:
        providers.append(Fcm(app.fcm, setup))
    if app.apns:
        providers.append(Apns(app.apns, setup, signers))
    if app.rustore:
        providers.append(Rustore(app.rustore, setup))
    if app.webpush:
        providers.append(Webpush(app.webpush, setup))
    return {provider.name: provider for provider in providers}


def _read_roots(path: Path | None) -> tuple[bytes, ...]:
    if path is None:
        return ()
    file = KeyFile(path, "CA file", ("ca_file",))
    try:
        return tuple(root.public_bytes(Encoding.DER) for root in x509.load_pem_x509_certificates(file.read()))
    except (ValueError, x509.InvalidVersion):
        raise file.error("holds no certificate in PEM form") from None
