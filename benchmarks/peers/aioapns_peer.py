"""Sends to the simulator's APNs with aioapns."""

import asyncio
import math
from pathlib import Path
from urllib.parse import urlsplit

import harness
from aioapns import APNs, NotificationRequest, PushType
from aioapns.connection import APNsProductionClientProtocol

STREAMS_PER_CONNECTION = 100
PAYLOAD = {"aps": {"alert": {"title": harness.TITLE, "body": harness.BODY}}, "push_id": harness.PUSH_ID}


async def connect(concurrency):
    tls = harness.tls()
    tls.set_alpn_protocols(["h2"])
    client = APNs(
        key=Path(harness.setting("APNS__KEY_FILE")).read_text(),
        key_id=harness.setting("APNS__KEY_ID"),
        team_id=harness.setting("APNS__TEAM_ID"),
        topic=harness.setting("APNS__TOPIC"),
        max_connections=math.ceil(concurrency / STREAMS_PER_CONNECTION),
        ssl_context=tls,
    )
    # aioapns assumes 1,000 streams until the server's settings arrive, and loses the pushes beyond the
    # real limit. So every connection is opened, and has heard the limit, before the first push.
    pool = client.pool
    pool.connections += [await pool.create_connection() for _ in range(pool.max_connections)]
    async with asyncio.timeout(30):
        while any(connection.free_channels.bound > STREAMS_PER_CONNECTION for connection in pool.connections):
            await asyncio.sleep(0.001)
    return client


async def send_all(tokens, concurrency):
    client = await connect(concurrency)

    async def send(token):
        request = NotificationRequest(
            token,
            PAYLOAD,
            time_to_live=harness.LIFETIME_SECONDS,
            collapse_key=harness.PUSH_ID,
            push_type=PushType.ALERT,
        )
        return (await client.send_notification(request)).is_successful

    return await harness.send_all(send, tokens, concurrency)


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("concurrency", type=int, help="pushes in flight")
    arguments = parser.parse_args()
    origin = harness.setting("APNS__BASE_URL")
    harness.confine_to(origin)
    # The library has no setting for its address.
    APNsProductionClientProtocol.APNS_SERVER = urlsplit(origin).hostname
    APNsProductionClientProtocol.APNS_PORT = urlsplit(origin).port
    tokens = [f"{number:064}" for number in range(arguments.count)]
    harness.report(lambda: asyncio.run(send_all(tokens, arguments.concurrency)))


if __name__ == "__main__":
    main()
