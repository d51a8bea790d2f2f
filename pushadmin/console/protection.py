"""What keeps other sites, and text that people typed, from acting in a page."""

from flask import Flask, Response
from flask_wtf import CSRFProtect

LARGEST_REQUEST_BYTES = 1_000_000

CONTENT_SECURITY_POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        "img-src 'self' data:",  # Tabler draws its form controls with data: images
        "connect-src 'self'",
        "form-action 'self'",
        "base-uri 'none'",
        "frame-ancestors 'none'",
    ]
)
HEADERS = {
    "Content-Security-Policy": CONTENT_SECURITY_POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    # So that Back shows what is true now, and nothing at all after signing out.
    "Cache-Control": "no-store",
}

csrf = CSRFProtect()


def install(app: Flask) -> None:
    app.config.update(
        MAX_CONTENT_LENGTH=LARGEST_REQUEST_BYTES,
        SESSION_COOKIE_NAME="pushadmin_session",
        SESSION_COOKIE_SAMESITE="Lax",
        # A form lasts as long as its session, so that one left open over lunch still works.
        WTF_CSRF_TIME_LIMIT=None,
    )
    csrf.init_app(app)
    app.after_request(_add_headers)


def _add_headers(response: Response) -> Response:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    return response
