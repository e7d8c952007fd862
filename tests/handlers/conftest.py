"""Lets one conversation be held in private, in a group, in a topic and in Chinese, and be followed to its end."""

import asyncio
import io
import re
import zipfile
from functools import cache

import pytest
from babel.messages.pofile import read_po
from PIL import Image

from bot import serving
from handlers.context.app import App
from handlers.entry.taps import DOUBLE_TAP_SECONDS
from handlers.ui.catalogue import LOCALES
from providers import articles, documents
from sandbox.models import Reply
from sandbox.waiting import PATIENCE, until


@cache
def chinese():
    with (LOCALES / "zh_Hans.po").open("rb") as source:
        return {message.id: message.string for message in read_po(source) if isinstance(message.id, str)}


class Place:
    """Tests name buttons and sentences in English. In Chinese, the catalogue's version is what must appear."""

    def __init__(self, person, chat, topic=None):
        self.person, self.chat, self.topic = person, chat, topic
        self.in_chinese = person.user["language_code"] != "en"

    def wording(self, words):
        if not self.in_chinese:
            return words
        whole_words = re.compile(rf"{re.escape(words)}(?![a-z])")
        translated = chinese()[min(filter(whole_words.search, chinese()), key=len)]
        return max(re.split(r"\{\w+\}", translated), key=len).strip()

    def addressed(self, text):
        return text if self.chat is self.person.chat else re.sub(r"^/\w+", r"\g<0>@ink_sandbox_bot", text)

    def say(self, text, **manner):
        return self.person.say(self.addressed(text), self.chat, topic=self.topic, **manner)

    def send_photo(self, data, caption="", **manner):
        return self.person.send_photo(data, self.chat, self.addressed(caption), topic=self.topic, **manner)

    def send_document(self, name, data, caption="", **manner):
        return self.person.send_document(name, data, self.chat, self.addressed(caption), topic=self.topic, **manner)

    def press(self, message, words):
        return self.person.press(message, self.wording(words))

    async def choose(self, message, words):
        """Presses a button that an edit is about to bring."""
        await until(lambda: message.now.button(self.wording(words)), f"{words} on {message}")
        return await self.press(message, words)

    async def tap(self, message, words):
        """Presses a button, looking under More if it is not in front."""
        return await self.person.tap(message, self.wording(words))

    async def next_with(self, button):
        return await self.chat.next_with(self.wording(button))

    async def next_saying(self, words):
        return await self.chat.next_saying(self.wording(words))

    async def question(self):
        return await self.chat.next_question()

    async def answer(self, text):
        question = await self.question()
        assert question.asks(self.person)
        self.say(text, reply_to=question)
        return question

    async def card(self, request=None):
        if request:
            self.say(f"/draw {request}")
        return await self.next_with("Approve")

    async def paint(self, card):
        self.press(card, "Approve")
        return await self.chat.next_picture()

    async def picture(self, request):
        return await self.paint(await self.card(request))

    async def catch_up(self):
        """Returns once the bot has dealt with what was sent before."""
        self.say("/usage")
        await self.next_saying("Used by you today")


def hold_conversation(kind, telegram, ann):
    if kind == "chinese":
        ann.user["language_code"] = "zh-hans"
    chat = telegram.group(-1001, forum=kind == "topic", admins=[ann]) if kind in ("group", "topic") else ann.chat
    place = Place(ann, chat, chat.topic("Covers") if kind == "topic" else None)
    yield place
    assert all(message.topic is place.topic for message in chat.bot_messages)
    versions = [version for message in chat.bot_messages for version in message.versions]
    assert all(len(version.keyboard) <= 3 for version in versions if version.marked("pre")), "a card fits a phone"


@pytest.fixture
def private(bot, telegram, ann):
    yield from hold_conversation("private", telegram, ann)


@pytest.fixture
def in_group(bot, telegram, ann):
    """Ann is its admin."""
    yield from hold_conversation("group", telegram, ann)


@pytest.fixture(params=["private", "group", "topic", "chinese"])
def anywhere(request, bot, telegram, ann):
    yield from hold_conversation(request.param, telegram, ann)


@pytest.fixture(autouse=True)
def web(monkeypatch):
    """What each link holds: a text, or an error. Fetching itself is tested with the providers."""
    pages = {}

    async def read_link(url):
        page = pages.get(url, documents.Unreadable())
        if isinstance(page, Exception):
            raise page
        return documents.Document(page, page) if isinstance(page, str) else page

    monkeypatch.setattr(articles, "read_link", read_link)
    return pages


@pytest.fixture
def files_of():
    """Presses Files on a set's closing message, and gives what the zip holds."""

    async def unpack(place, closing):
        await asyncio.sleep(2 * DOUBLE_TAP_SECONDS)
        await place.choose(closing, "📦 Files")
        with zipfile.ZipFile(io.BytesIO((await place.chat.next_document()).file.data)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    return unpack


@pytest.fixture
def photo():
    def make(colour="red", kind="JPEG", size=(64, 48), mode="RGB", **options):
        data = io.BytesIO()
        Image.new(mode, size, colour).save(data, kind, **options)
        return data.getvalue()

    return make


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
            while await apps[-1].store.renders.unsettled():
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
def writer_says(models):
    """Scripts the writer's next replies."""
    return lambda *replies: models.chat.script(*(Reply(reply, role="writer") for reply in replies))


@pytest.fixture
def answer_for(at_rest):
    """Says something, and gives the text of all that the bot then posted there."""

    async def say(person, text, chat=None, **manner):
        asked = person.say(text, chat, **manner)
        await at_rest()
        return "\n".join(message.text for message in asked.chat.bot_messages if message.id > asked.id)

    return say
