"""Findings that read the same for every provider."""

import httpx

from pushadmin.providers.contract import Answer, Finding, Verdict
from pushadmin.providers.transport import UntrustedCertificate
from pushadmin.settings import where_to_set

# A provider looks at a made-up token only after it has let the sender in.
PAST_THE_CREDENTIALS = (Verdict.ACCEPTED, Verdict.TARGET_INVALID, Verdict.WRONG_PROVIDER_OR_ENVIRONMENT)


def unreachable(origin: str, error: httpx.TransportError) -> Finding:
    mend = "Check the address, and that this machine's firewall or HTTPS_PROXY lets it through."
    if isinstance(error, UntrustedCertificate):
        mend = f"If a private authority signed it, name its certificate in {where_to_set('ca_file')}."
    return Finding("problem", f"Cannot reach {origin}: {error}.", mend)


def inconclusive(origin: str, answer: Answer) -> Finding:
    passing = answer.verdict in (Verdict.TRANSIENT, Verdict.THROTTLED)
    return Finding(
        "warning",
        f"The answer from {origin} ({answer.reason}) does not show whether the credentials work.",
        "Check again in a few minutes." if passing else "Send a push to a device of your own.",
    )
