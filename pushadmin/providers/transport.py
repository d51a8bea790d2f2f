"""A pool of connections to one origin, with a total deadline on every request."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast

import httpx

from pushadmin.providers.connections import (
    Connection,
    HttpVersion,
    HttpxConnection,
    Network,
    ReqwestConnection,
    silence_libraries,
)

# What FCM allows. It answers one more with GOAWAY.
STREAMS_PER_CONNECTION = 100
# How much of their deadline requests may spend waiting for a connection's first answer.
OPENING_SHARE = 0.1


class UntrustedCertificate(httpx.ConnectError):
    pass


def body_of(message: httpx.Request | httpx.Response) -> bytes:
    """Several times cheaper than `read()`, for the in-memory streams that `Transport` deals in."""
    return b"".join(cast(httpx.ByteStream, message.stream))


@dataclass(eq=False)
class _Pooled:
    connection: Connection
    streams: int = 0
    answers: int = 0
    opened: asyncio.Event = field(default_factory=asyncio.Event)


class Transport(httpx.AsyncBaseTransport):
    """Connects on first use, and follows no redirect.

    Any failure is an `httpx.TransportError` that says nothing of the request, and means "maybe sent".
    """

    def __init__(
        self, network: Network, origin: str, version: HttpVersion, *, first_goes_alone: bool = False
    ) -> None:
        silence_libraries()
        self._network = network
        self._origin = origin
        self._url = httpx.URL(origin)
        self._version = version
        self._first_goes_alone = first_goes_alone
        self._pool: list[_Pooled] = []
        self._retired: set[_Pooled] = set()

    def post(self, path: str, headers: httpx.Headers, body: bytes) -> httpx.Request:
        # With `stream=` and the `target` extension, httpx parses nothing and adds nothing.
        return httpx.Request(
            "POST", self._url, headers=headers, stream=httpx.ByteStream(body), extensions={"target": path}
        )

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        try:
            return await self._send(request)
        except Exception as error:
            failure = _without_details(error)
        # Raised out here so that it has no context: the libraries' errors quote the URL.
        raise failure

    @property
    def is_idle(self) -> bool:
        return not any(pooled.streams for pooled in (*self._pool, *self._retired))

    def reconnect(self, response: httpx.Response) -> bool:
        """Sends nothing more on the connection that gave this response. False if that was already so."""
        was_in_use = response.extensions["pooled"] in self._pool
        self._retire(response.extensions["pooled"])
        return was_in_use

    def reconnect_all(self) -> None:
        self._retired.update(self._pool)
        self._pool = []

    async def aclose(self) -> None:
        everything = [*self._pool, *self._retired]
        self._pool, self._retired = [], set()
        await _close(everything)

    async def _send(self, request: httpx.Request) -> httpx.Response:
        url = self._origin + (request.extensions.get("target") or request.url.raw_path.decode())
        pooled = self._first_with_room()
        answers_before = pooled.answers
        seconds = self._network.timeout
        pooled.streams += 1
        try:
            if self._first_goes_alone and pooled.streams > 1 and not pooled.opened.is_set():
                seconds -= await _wait(pooled.opened, seconds * OPENING_SHARE)
            response = await pooled.connection.send(request, url, body_of(request), max(seconds, 0.001))
        except Exception as error:
            # Silent for a whole timeout: the other end may be gone without having said so.
            is_dead = isinstance(error, TimeoutError) and pooled.answers == answers_before
            if is_dead or not pooled.connection.mends_itself:
                self._retire(pooled)
            raise
        else:
            pooled.answers += 1
            response.extensions["pooled"] = pooled
            return response
        finally:
            pooled.streams -= 1
            pooled.opened.set()
            if self._retired:
                unused = {retired for retired in self._retired if not retired.streams}
                self._retired -= unused
                await _close(list(unused))

    def _first_with_room(self) -> _Pooled:
        for pooled in self._pool:
            if pooled.streams < STREAMS_PER_CONNECTION:
                return pooled
        connect = ReqwestConnection if self._network.library == "pyreqwest" else HttpxConnection
        self._pool.append(_Pooled(connect(self._network, self._url, self._version)))
        return self._pool[-1]

    def _retire(self, pooled: _Pooled) -> None:
        if pooled in self._pool:
            self._pool.remove(pooled)
            self._retired.add(pooled)


async def _wait(event: asyncio.Event, at_most: float) -> float:
    began = time.monotonic()
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), at_most)
    return time.monotonic() - began


async def _close(connections: list[_Pooled]) -> None:
    for pooled in connections:
        # A broken connection may fail to close, and that must not replace a request's answer.
        with suppress(Exception):
            await pooled.connection.close()


def _without_details(error: Exception) -> httpx.TransportError:
    if isinstance(error, TimeoutError | httpx.TimeoutException):
        return httpx.TimeoutException("no answer came in time")
    if "certificate" in f"{error} {getattr(error, 'details', '')}".lower():
        return UntrustedCertificate("its certificate is not trusted")
    return httpx.NetworkError("the connection failed")
