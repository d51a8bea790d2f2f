"""One connection to one origin, made with either HTTP library."""

import asyncio
import ipaddress
import logging
import ssl
import urllib.request
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, Protocol

import httpx
from pyreqwest.client import ClientBuilder
from pyreqwest.proxy import ProxyBuilder

HttpVersion = Literal["1.1", "2", "either"]

# Providers answer in a few hundred bytes. What comes after this many is not read.
MAX_REPLY_BYTES = 32 * 1024
KEPT_HEADERS = ("retry-after", "apns-id")
# Apple asks for long-lived connections.
IDLE_LIFE = timedelta(hours=1)
# Often enough that a NAT gateway does not forget an idle connection.
TCP_KEEPALIVE = timedelta(seconds=60)
USER_AGENT = "pushadmin"

# At DEBUG these print paths, headers and replies, which hold tokens and credentials.
TALKATIVE_LOGGERS = ("httpcore", "hpack", "pyreqwest", "reqwest", "hyper", "hyper_util", "h2", "rustls")


@dataclass(frozen=True)
class Network:
    """How this installation reaches any provider."""

    library: Literal["pyreqwest", "httpx"]
    timeout: float
    extra_roots: tuple[bytes, ...] = ()  # DER


class Connection(Protocol):
    # Whether the library cleans up after a failed request, and reconnects when it has to.
    mends_itself: bool

    async def send(self, request: httpx.Request, url: str, body: bytes, seconds: float) -> httpx.Response: ...

    async def close(self) -> None: ...


def silence_libraries() -> None:
    for name in TALKATIVE_LOGGERS:
        logger = logging.getLogger(name)
        logger.setLevel(logging.CRITICAL + 1)
        # A child logger may be given a level of its own.
        logger.propagate = False
        logger.handlers = [logging.NullHandler()]


def proxy_for(origin: httpx.URL) -> str | None:
    if _is_loopback(origin.host) or urllib.request.proxy_bypass(origin.netloc.decode()):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get("https") or proxies.get("all")
    return proxy if proxy is None or "://" in proxy else f"http://{proxy}"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def _response(status: int, headers: list[tuple[bytes, bytes]], body: bytes) -> httpx.Response:
    # With `stream=`, httpx does none of its costly work on headers and decoders.
    return httpx.Response(status, headers=headers, stream=httpx.ByteStream(body))


class ReqwestConnection:
    mends_itself = True

    def __init__(self, network: Network, origin: httpx.URL, version: HttpVersion) -> None:
        timeout = timedelta(seconds=network.timeout)
        builder = (
            ClientBuilder()
            .https_only(True)
            .follow_redirects(False)
            .user_agent(USER_AGENT)
            .gzip(False)
            .brotli(False)
            .zstd(False)
            .deflate(False)
            .timeout(timeout)
            .pool_idle_timeout(IDLE_LIFE)
            .tcp_keepalive(TCP_KEEPALIVE)
            .http2_keep_alive_interval(timeout)
            .http2_keep_alive_timeout(timeout)
        )
        builder = builder.http2_prior_knowledge() if version == "2" else builder.http2(version == "either")
        proxy = proxy_for(origin)
        builder = builder.proxy(ProxyBuilder.all(proxy)) if proxy else builder.no_proxy()
        for root in network.extra_roots:
            builder = builder.add_root_certificate_der(root)
        self._client = builder.build()
        self._timeout = network.timeout

    async def send(self, request: httpx.Request, url: str, body: bytes, seconds: float) -> httpx.Response:
        builder = (
            self._client.request(request.method, url)
            .headers(request.headers.multi_items())
            .body_bytes(body)
            .streamed_read_buffer_limit(MAX_REPLY_BYTES)
        )
        if seconds != self._timeout:
            builder = builder.timeout(timedelta(seconds=seconds))
        async with builder.build_streamed() as reply:
            content = await reply.body_reader.read(MAX_REPLY_BYTES)
            headers = [
                (name.encode(), value.encode()) for name in KEPT_HEADERS if (value := reply.get_header(name))
            ]
            return _response(reply.status, headers, b"" if content is None else content.to_bytes())

    async def close(self) -> None:
        await self._client.close()


class HttpxConnection:
    # httpcore never resets a stream that it gives up on, so each one would use up a slot for good.
    mends_itself = False

    def __init__(self, network: Network, origin: httpx.URL, version: HttpVersion) -> None:
        context = ssl.create_default_context()
        for root in network.extra_roots:
            context.load_verify_locations(cadata=root)
        self._transport = httpx.AsyncHTTPTransport(
            verify=context,
            http1=version != "2",
            http2=version != "1.1",
            proxy=proxy_for(origin),
            limits=httpx.Limits(keepalive_expiry=IDLE_LIFE.total_seconds()),
        )

    async def send(self, request: httpx.Request, url: str, body: bytes, seconds: float) -> httpx.Response:
        whole = httpx.Request(request.method, url, headers=request.headers, content=body)
        whole.headers["user-agent"] = USER_AGENT
        # httpx's own read timeout never fires while other streams keep the connection busy.
        async with asyncio.timeout(seconds):
            reply = await self._transport.handle_async_request(whole)
            content = bytearray()
            try:
                async for chunk in reply.aiter_raw():
                    content += chunk
                    if len(content) >= MAX_REPLY_BYTES:
                        break
            finally:
                await reply.aclose()
        headers = [
            (name, value) for name, value in reply.headers.raw if name.lower().decode() in KEPT_HEADERS
        ]
        return _response(reply.status_code, headers, bytes(content[:MAX_REPLY_BYTES]))

    async def close(self) -> None:
        await self._transport.aclose()
