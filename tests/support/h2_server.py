"""A small HTTP/2 server on loopback, for the connection faults that the simulator cannot make.

    with H2Server(tmp_path) as server:
        settings = Settings(**server.settings("fcm", "apns"))    # or server.environment("fcm")
        server.drop_after(25)
        ...
        server.recover()
        assert sorted(server.accepted) == tokens

It checks no credential. Unless `script` says otherwise, it grants every OAuth exchange and accepts every
push to FCM, APNs or Web Push.
"""

import asyncio
import ipaddress
import json
import ssl
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from functools import cache

import h2.config
import h2.connection
import h2.events
import h2.exceptions
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from h2.errors import ErrorCodes
from h2.settings import SettingCodes, Settings
from hyperframe.frame import GoAwayFrame, SettingsFrame


class Fault(Enum):
    NEVER_ANSWER = auto()
    RESET_STREAM = auto()
    REFUSE_STREAM = auto()
    GOAWAY = auto()  # accepts this request and the earlier ones, and ignores the later ones
    DROP_CONNECTION = auto()
    GO_SILENT = auto()  # the connection stays open, and answers nothing again, not even a ping


@dataclass
class Reply:
    status: int
    body: bytes | dict = b""
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    connection: int
    headers: dict
    body: bytes = b""

    @property
    def path(self):
        return self.headers[":path"]

    @property
    def token(self):
        if self.path.endswith(":send"):
            return json.loads(self.body)["message"]["token"]
        return self.path.rpartition("/")[2]


def pem(key):
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


@cache
def _rsa_pem():
    return pem(rsa.generate_private_key(65537, 2048)).decode()


class H2Server:
    def __init__(self, folder, *, max_streams=100, one_stream_start=False, latency=0.0):
        self.folder = folder
        self.max_streams = max_streams
        self.one_stream_start = one_stream_start
        self.latency = latency
        # Called in the server's thread with each `Request`. May return a `Reply` or a `Fault`.
        self.script = lambda request: None
        self.exchange_script = lambda request: None
        self.accepted = []  # tokens, in order, with any repeats
        self.requests = []  # every push that arrived
        self.exchanges = 0
        self.connections = 0  # those that carried a push
        self.excess_streams = 0
        self._open = set()
        self._drop_at = None

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        self.ca_file = self.folder / "h2-ca.pem"
        context = _tls_context(self.ca_file, self.folder / "h2-server.pem")
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        listening = self._loop.create_server(lambda: _Peer(self), "127.0.0.1", 0, ssl=context, backlog=1024)
        self._listener = asyncio.run_coroutine_threadsafe(listening, self._loop).result()
        self.host = f"127.0.0.1:{self._listener.sockets[0].getsockname()[1]}"
        self.url = f"https://{self.host}"
        self._write_keys()
        return self

    def __exit__(self, *_):
        def stop():
            self._listener.close()
            self._drop_all()
            self._loop.call_later(0.01, self._loop.stop)

        self._loop.call_soon_threadsafe(stop)
        self._thread.join()
        self._loop.close()

    def settings(self, *providers):
        """Keyword arguments for `Settings`, with every address pointing here."""
        groups = {
            "fcm": {
                "project_id": "sample-project",
                "service_account_file": str(self.folder / "h2-account.json"),
                "base_url": self.url,
            },
            "apns": {
                "team_id": "SAMPLETEAM",
                "key_id": "SAMPLEKEY1",
                "key_file": str(self.folder / "h2-apns.p8"),
                "topic": "com.example.app",
                "base_url": self.url,
                "sandbox_url": self.url,
            },
            "webpush": {
                "subject": "mailto:push@example.com",
                "key_file": str(self.folder / "h2-vapid.pem"),
                "allowed_hosts": [self.host],
            },
        }
        return {"ca_file": str(self.ca_file), **{name: groups[name] for name in providers}}

    def environment(self, *providers):
        """The same, as variables for another process."""
        variables = {"PUSHADMIN_CA_FILE": str(self.ca_file)}
        for provider in providers:
            for name, value in self.settings(provider)[provider].items():
                text = value if isinstance(value, str) else json.dumps(value)
                variables[f"PUSHADMIN_{provider}__{name}".upper()] = text
        return variables

    def drop_after(self, sends):
        """Accepts and answers this many more. Then any request drops its connection, until `recover`."""
        self._drop_at = len(self.accepted) + sends

    def recover(self):
        self._drop_at = None

    def _decide(self, request):
        if self._drop_at is not None and len(self.accepted) >= self._drop_at:
            return Fault.DROP_CONNECTION
        if request.path == "/token":
            self.exchanges += 1
            grant = {"access_token": f"sample-access-{self.exchanges}", "expires_in": 3600}
            return self.exchange_script(request) or Reply(200, grant)
        self.requests.append(request)
        return self.script(request)

    def _accept(self, request):
        self.accepted.append(request.token)
        if request.path.endswith(":send"):
            return Reply(200, {"name": f"projects/sample-project/messages/{len(self.accepted)}"})
        return Reply(200 if request.path.startswith("/3/device/") else 201)

    def _drop_all(self):
        for peer in list(self._open):
            peer.transport.abort()

    def _write_keys(self):
        account = {
            "type": "service_account",
            "project_id": "sample-project",
            "client_email": "sender@sample-project.example",
            "private_key_id": "sample",
            "private_key": _rsa_pem(),
            "token_uri": f"{self.url}/token",
        }
        (self.folder / "h2-account.json").write_text(json.dumps(account))
        for name in ("h2-apns.p8", "h2-vapid.pem"):
            (self.folder / name).write_bytes(pem(ec.generate_private_key(ec.SECP256R1())))


class _Peer(asyncio.Protocol):
    def __init__(self, server):
        self.server = server
        self.number = None
        self.streams = {}
        self.limit = 1 if server.one_stream_start else server.max_streams
        self.last_stream = None
        self.silent = False

    def connection_made(self, transport):
        self.transport = transport
        self.server._open.add(self)
        self.h2 = h2.connection.H2Connection(h2.config.H2Configuration(False, header_encoding="latin-1"))
        # The limit on streams and GOAWAY are done by hand: h2 would end the connection at either.
        self.h2.local_settings = Settings(False, {SettingCodes.MAX_CONCURRENT_STREAMS: 100_000})
        self.h2.initiate_connection()
        self.h2.clear_outbound_data_buffer()
        self._announce_limit()
        self.h2.increment_flow_control_window(2**30)
        self._flush()

    def connection_lost(self, error):
        self.server._open.discard(self)

    def data_received(self, data):
        try:
            events = [] if self.silent else self.h2.receive_data(data)
        except h2.exceptions.ProtocolError:
            return self.transport.abort()
        for event in events:
            stream = getattr(event, "stream_id", 0)
            if self.silent or self.transport.is_closing() or stream > (self.last_stream or stream):
                continue
            if isinstance(event, h2.events.RequestReceived):
                self._begin(stream, dict(event.headers))
            elif stream not in self.streams:
                continue
            elif isinstance(event, h2.events.DataReceived):
                self.streams[stream].body += event.data
            elif isinstance(event, h2.events.StreamEnded):
                self._handle(stream, self.streams[stream])
            elif isinstance(event, h2.events.StreamReset):
                del self.streams[stream]
        return self._flush()

    def _begin(self, stream, headers):
        if self.number is None and headers[":path"] != "/token":
            self.number = self.server.connections = self.server.connections + 1
        if len(self.streams) < self.limit:
            self.streams[stream] = Request(self.number, headers)
        else:
            self.server.excess_streams += 1
            self._reset(stream, ErrorCodes.REFUSED_STREAM)

    def _handle(self, stream, request):
        decision = self.server._decide(request)
        if decision is Fault.GOAWAY:
            self.last_stream, decision = max(self.streams), None
            self._flush(GoAwayFrame(last_stream_id=self.last_stream).serialize())
        if decision is None:
            decision = self.server._accept(request)

        if isinstance(decision, Reply):
            asyncio.get_running_loop().call_later(self.server.latency, self._answer, stream, decision)
        elif decision is Fault.RESET_STREAM:
            self._reset(stream, ErrorCodes.INTERNAL_ERROR)
        elif decision is Fault.REFUSE_STREAM:
            self._reset(stream, ErrorCodes.REFUSED_STREAM)
        elif decision is Fault.GO_SILENT:
            self.silent = True
        elif decision is Fault.DROP_CONNECTION:
            # Late enough that what was accepted is answered first, so that a test can count exactly.
            asyncio.get_running_loop().call_later(self.server.latency + 0.05, self.transport.abort)

    def _answer(self, stream, reply):
        if self.streams.pop(stream, None) is None or self.silent:
            return
        if self.limit < self.server.max_streams:
            self.limit = self.server.max_streams
            self._announce_limit()
        body = json.dumps(reply.body).encode() if isinstance(reply.body, dict) else reply.body
        try:
            self.h2.send_headers(stream, [(":status", str(reply.status)), *reply.headers.items()])
            body = body[: self.h2.local_flow_control_window(stream)]
            for start in range(0, len(body), 16_000):
                self.h2.send_data(stream, body[start : start + 16_000])
            self.h2.end_stream(stream)
        except h2.exceptions.ProtocolError:
            return  # The client has gone.
        self._flush()

    def _reset(self, stream, code):
        self.streams.pop(stream, None)
        self.h2.reset_stream(stream, code)

    def _announce_limit(self):
        self._flush(SettingsFrame(settings={SettingCodes.MAX_CONCURRENT_STREAMS: self.limit}).serialize())

    def _flush(self, frame=b""):
        if not self.silent and not self.transport.is_closing():
            self.transport.write(self.h2.data_to_send() + frame)


def _tls_context(ca_file, chain_file):
    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))

    def certify(name, public_key, *extensions):
        builder = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string("CN=Sample authority"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
            public_key=public_key,
            serial_number=x509.random_serial_number(),
            not_valid_before=datetime.now(UTC) - timedelta(days=1),
            not_valid_after=datetime.now(UTC) + timedelta(days=1),
        )
        for extension in extensions:
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        return builder.sign(ca_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)

    ca_file.write_bytes(
        certify(
            "Sample authority",
            ca_key.public_key(),
            x509.BasicConstraints(ca=True, path_length=None),
            x509.KeyUsage(False, False, False, False, False, True, True, False, False),
            x509.SubjectKeyIdentifier.from_public_key(ca_key.public_key()),
        )
    )
    leaf = certify(
        "Sample server",
        key.public_key(),
        x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]),
        x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()),
    )
    chain_file.write_bytes(leaf + pem(key))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(chain_file)
    context.set_alpn_protocols(["h2"])
    return context
