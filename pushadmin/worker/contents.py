"""From a stored message to what the providers are given."""

from typing import NamedTuple

from pushadmin.providers.content import fit
from pushadmin.providers.contract import Content
from pushadmin.queue.messages import Message
from pushadmin.queue.terms import Lane
from pushadmin.settings import Settings

MOST_REMEMBERED = 256


class Fitted(NamedTuple):
    content: Content
    changes: str | None


class Contents:
    """Gives one object for all of a message's pushes, which lets each provider build its payload once."""

    def __init__(self, settings: Settings) -> None:
        self._apps = settings.all_apps
        self._remembered: dict[tuple[int, str | None], Fitted] = {}

    def of(self, message: Message) -> Fitted:
        key = message.id, message.channel
        if key not in self._remembered:
            if len(self._remembered) >= MOST_REMEMBERED:
                self._remembered.clear()
            self._remembered[key] = self._fit(message)
        return self._remembered[key]

    def _fit(self, message: Message) -> Fitted:
        content = Content(
            push_id=message.push_id,
            title=message.title,
            body=message.body,
            category=message.category,
            link=message.link,
            image=message.image,
            data=message.data,
            options={"channel": message.channel} | message.options if message.channel else message.options,
            silent=message.silent,
            urgent=message.lane == Lane.HIGH,
        )
        content, changes = fit(content, self._apps[message.app])
        return Fitted(content, " ".join(changes) or None)
