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
Headers = list[tuple[str, str]]

# Providers answer in a few hundred bytes. What comes after this many is not read.
MAX_REPLY_BYTES = 32 * 1024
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


@dataclass(slots=True, repr=False)
class Reply:
    """All that any provider reads of a response. httpx's own types would add a fifth to a send's CPU time."""

    status: int
    body: bytes
    retry_after: str | None
    apns_id: str | None
    connection: "Connection"


class Connection(Protocol):
    # Whether the library cleans up after a failed request, and reconnects when it has to.
    mends_itself: bool

    async def post(self, url: str, headers: Headers, body: bytes, seconds: float) -> Reply: ...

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

    async def post(self, url: str, headers: Headers, body: bytes, seconds: float) -> Reply:
        builder = self._client.post(url).headers(headers).body_bytes(body)
        if seconds != self._timeout:
            builder = builder.timeout(timedelta(seconds=seconds))
        async with builder.streamed_read_buffer_limit(MAX_REPLY_BYTES).build_streamed() as response:
            content = await response.body_reader.read(MAX_REPLY_BYTES)
            return Reply(
                response.status,
                b"" if content is None else content.to_bytes(),
                response.get_header("retry-after"),
                response.get_header("apns-id"),
                self,
            )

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

    async def post(self, url: str, headers: Headers, body: bytes, seconds: float) -> Reply:
        request = httpx.Request("POST", url, headers=[*headers, ("user-agent", USER_AGENT)], content=body)
        # httpx's own read timeout never fires while other streams keep the connection busy.
        async with asyncio.timeout(seconds):
            response = await self._transport.handle_async_request(request)
            content = bytearray()
            try:
                async for chunk in response.aiter_raw():
                    content += chunk
                    if len(content) >= MAX_REPLY_BYTES:
                        break
            finally:
                await response.aclose()
        header = response.headers.get
        kept = bytes(content[:MAX_REPLY_BYTES])
        return Reply(response.status_code, kept, header("retry-after"), header("apns-id"), self)

    async def close(self) -> None:
        await self._transport.aclose()
