"""Fixtures for following a conversation to its end."""

import asyncio

import pytest

from bot import serving
from handlers.context.app import App
from sandbox.waiting import PATIENCE, until


@pytest.fixture
def group(telegram):
    """The one that is allowed."""
    return telegram.group(-1001)


@pytest.fixture
def forum(telegram):
    return telegram.group(-1001, forum=True)


@pytest.fixture(autouse=True)
def apps(monkeypatch):
    """What each start of the bot wired up, the latest last."""
    wired = []

    def wire(**parts):
        wired.append(App(**parts))
        return wired[-1]

    monkeypatch.setattr(serving, "App", wire)
    return wired


@pytest.fixture
def at_rest(apps, telegram):
    """Waits until the bot has nothing left to do. What has not happened by then never will."""

    async def wait():
        await until(lambda: not telegram.updates.unconfirmed, "the bot to take its updates")
        async with asyncio.timeout(PATIENCE):
            await apps[-1].tasks.finished()
            while await apps[-1].store.ledger.unsettled():
                await asyncio.sleep(0.02)
            await apps[-1].tasks.finished()

    return wait


@pytest.fixture
def card_for(at_rest):
    """Says something, and gives its card once the translation and the intent are in."""

    async def say(person, text, chat=None, **manner):
        card = await person.say(text, chat, **manner).chat.next_with("Approve")
        await at_rest()
        return card

    return say


@pytest.fixture
def answer_for(at_rest):
    """Says something, and gives the text of all that the bot then posted there."""

    async def say(person, text, chat=None, **manner):
        asked = person.say(text, chat, **manner)
        await at_rest()
        return "\n".join(message.text for message in asked.chat.bot_messages if message.id > asked.id)

    return say
