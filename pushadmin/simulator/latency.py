"""Holding answers back, on one timer for all that fall due together."""

import asyncio
import math
import time

TICK_SECONDS = 0.002


class Delays:
    def __init__(self) -> None:
        self._by_tick: dict[int, list[asyncio.Future[None]]] = {}

    def after(self, seconds: float) -> asyncio.Future[None]:
        """Done in that many seconds, and up to a tick more. It costs far less than `asyncio.sleep`."""
        loop, now = asyncio.get_running_loop(), time.monotonic()
        tick = math.ceil((now + seconds) / TICK_SECONDS)
        if (waiting := self._by_tick.get(tick)) is None:
            waiting = self._by_tick[tick] = []
            loop.call_later(tick * TICK_SECONDS - now, self._release, tick)
        # One each, because a request whose client leaves is cancelled along with what it awaits.
        future = loop.create_future()
        waiting.append(future)
        return future

    def _release(self, tick: int) -> None:
        for future in self._by_tick.pop(tick):
            if not future.done():
                future.set_result(None)
