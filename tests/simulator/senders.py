"""Minimal clients for the simulator's own tests, with every part of a request open to change."""

import json
import ssl
import time
from pathlib import Path

import httpx
import jwt

PUSH_ID = "0123456789abcdef" * 2


def client(simulator, http2=True, timeout=30):
    tls = ssl.create_default_context(cafile=simulator.ca_file)
    tls.verify_flags |= ssl.VERIFY_X509_STRICT
    return httpx.Client(verify=tls, http2=http2, trust_env=False, timeout=timeout)


def settings(simulator, provider, app="default"):
    variables = simulator.environment([provider], app)
    return {name.rsplit("__", 1)[1].lower(): value for name, value in variables.items() if "__" in name}


def present(values):
    return {name: value for name, value in values.items() if value is not None}


class Fcm:
    token = "phone-1"

    def __init__(self, simulator, http, app="default", key_file=None):
        self.http = http
        own = settings(simulator, "fcm", app)
        self.key_file = Path(key_file or own["service_account_file"])
        self.account = json.loads(self.key_file.read_text())
        self.url = f"{simulator.url}/v1/projects/{own['project_id']}/messages:send"
        self.headers = {}

    def exchange(self, key=None, grant_type="urn:ietf:params:oauth:grant-type:jwt-bearer", **changes):
        now = int(time.time())
        claims = {
            "iss": self.account["client_email"],
            "scope": "https://www.googleapis.com/auth/firebase.messaging",
            "aud": "https://oauth2.googleapis.com/token",
            "iat": now,
            "exp": now + 3600,
        }
        key, key_id = key or self.account["private_key"], self.account["private_key_id"]
        assertion = jwt.encode(present(claims | changes), key, "RS256", {"kid": key_id})
        return self.http.post(
            self.account["token_uri"], data={"grant_type": grant_type, "assertion": assertion}
        )

    def sign_in(self):
        self.headers = {"authorization": f"Bearer {self.exchange().json()['access_token']}"}
        return self

    def post(self, document):
        return self.http.post(self.url, headers=self.headers, json=document)

    def send(self, token=None, push_id=PUSH_ID, **changes):
        message = {"notification": {"title": "Привет", "body": "Two bags"}, "data": {"push_id": push_id}}
        return self.post({"message": {"token": token or self.token} | message | changes})
