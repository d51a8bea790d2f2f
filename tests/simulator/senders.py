"""Minimal clients for the simulator's own tests, with every part of a request open to change."""

import base64
import json
import os
import ssl
import time
from pathlib import Path

import httpx
import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_pem_private_key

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


class Apns:
    token = "ab" * 32

    def __init__(self, simulator, http, app="default", sandbox=False):
        self.http = http
        self.settings = settings(simulator, "apns", app)
        self.origin = self.settings["sandbox_url" if sandbox else "base_url"]
        self.sign_in()

    def sign_in(self, age=0, key=None, kid=None, **changes):
        claims = {"iss": self.settings["team_id"], "iat": int(time.time()) - age} | changes
        key = key or Path(self.settings["key_file"]).read_text()
        self.jwt = jwt.encode(present(claims), key, "ES256", {"kid": kid or self.settings["key_id"]})
        return self

    def send(self, token=None, push_id=PUSH_ID, payload=None, headers=None):
        usual = {"authorization": f"bearer {self.jwt}", "apns-topic": self.settings["topic"]}
        if payload is None:
            payload = {"aps": {"alert": {"title": "Привет", "body": "Two bags"}}, "push_id": push_id}
        return self.http.post(
            f"{self.origin}/3/device/{self.token if token is None else token}",
            headers=present(usual | {"apns-push-type": "alert"} | (headers or {})),
            json=payload,
        )


class Rustore(Fcm):
    def __init__(self, simulator, http, app="default"):
        self.http = http
        own = settings(simulator, "rustore", app)
        self.url = f"{own['base_url']}/v1/projects/{own['project_id']}/messages:send"
        self.headers = {"authorization": f"Bearer {own['service_token']}"}


def encode(raw):
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


def decode(text):
    return base64.urlsafe_b64decode(text + "==")


def point(key):
    return key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)


def encrypt(plaintext, subscription, key=None, delimiter=b"\x02", record_size=4096):
    def derive(length, salt, info, secret):
        return HKDF(SHA256(), length, salt, info).derive(secret)

    key, salt = key or ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
    browser = decode(subscription["p256dh"])
    shared = key.exchange(ec.ECDH(), ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), browser))
    secret = derive(32, decode(subscription["auth"]), b"WebPush: info\0" + browser + point(key), shared)
    cipher = AESGCM(derive(16, salt, b"Content-Encoding: aes128gcm\0", secret))
    record = cipher.encrypt(
        derive(12, salt, b"Content-Encoding: nonce\0", secret), plaintext + delimiter, None
    )
    return salt + record_size.to_bytes(4, "big") + b"\x41" + point(key) + record


class Webpush:
    def __init__(self, simulator, http, app="default", service="mozilla", marker=None):
        self.http = http
        self.key = load_pem_private_key(
            Path(settings(simulator, "webpush", app)["key_file"]).read_bytes(), None
        )
        self.subscription = simulator.subscribe(app=app, service=service, marker=marker)
        self.token = self.subscription["endpoint"]
        self.sign_in()

    def sign_in(self, key=None, life=3600, **changes):
        origin = self.token.split("/webpush/")[0]
        claims = {"aud": origin, "exp": int(time.time()) + life, "sub": "mailto:push@example.com"}
        self.jwt = jwt.encode(present(claims | changes), key or self.key, "ES256")
        return self

    def send(self, token=None, push_id=PUSH_ID, body=None, headers=None):
        notification = {"title": "Привет", "body": "Two bags", "data": {"push_id": push_id}}
        if body is None:
            body = encrypt(
                json.dumps({"web_push": 8030, "notification": notification}).encode(), self.subscription
            )
        usual = {
            "authorization": f"vapid t={self.jwt}, k={encode(point(self.key))}",
            "ttl": "60",
            "content-encoding": "aes128gcm",
        }
        return self.http.post(token or self.token, headers=present(usual | (headers or {})), content=body)


def make(provider, simulator, http, **choices):
    sender = {"fcm": Fcm, "apns": Apns, "rustore": Rustore, "webpush": Webpush}[provider]
    made = sender(simulator, http, **choices)
    return made.sign_in() if provider == "fcm" else made
