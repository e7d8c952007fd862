"""Seeded walks through words, tags, presses and failures, beside a plain model of what the person should have.

Words never buy. A picture is requested once. What was paid for stays in reach. Nothing that was sent is dropped.
"""

import random
from dataclasses import dataclass, replace
from itertools import count

import pytest

from sandbox.models import Reply
from sandbox.waiting import until
from studio.ratios import RATIOS

STEPS = 40


@dataclass(frozen=True)
class Version:
    prompt: str
    words: str = ""
    ratio: str = "16:9"
    photos: tuple = ()
    edits: bytes | None = None  # the picture, if it is a retouch


class Walk:
    def __init__(self, seed, place, models, photo, at_rest):
        self.random, self.marks = random.Random(seed), (f"w{number}w" for number in count(1))
        self.place, self.models, self.at_rest = place, models, at_rest
        self.new_photo = lambda: photo((next(self.shades), 0, 0), "PNG")
        self.shades = count(1)
        self.line, self.left = (), []  # the idea's versions, and each line that Undo would return to
        self.painted = {}  # by prompt, then by ratio
        self.pictures, self.bought, self.card = [], 0, None

    @property
    def now(self):
        return self.line[-1]

    @property
    def own_picture(self):
        return self.painted.get(self.now.prompt, {}).get(self.now.ratio)

    @property
    def in_reach(self):
        """What a retouch may edit."""
        return [self.own_picture] if self.own_picture else [*self.painted.get(self.now.prompt, {}).values()]

    async def step(self):
        acts = {self.refine: 3, self.reshape: 2, self.new_idea: 1, self.talk: 2, self.claim_in_vain: 1, self.book: 1}
        acts |= {self.undo: 2 * bool(self.left), self.go_back: 3 * (len(self.line) > 1)}
        acts |= {self.approve: 4 * (not self.own_picture), self.retouch: 3 * (len(self.in_reach) == 1)}
        await self.random.choices(list(acts), list(acts.values()))[0]()
        assert len(self.models.images.calls) == self.bought, "only an approval buys, and only once"
        assert self.card.now.marked("pre") == [self.now.prompt] and f"· {self.now.ratio}" in self.card.text
        await until(
            lambda: bool(self.card.now.button("Approve")) == (not self.own_picture), timeout=90
        )  # a group's minute
        assert bool(self.card.now.button("Crop")) == (bool(self.in_reach) and not self.own_picture)

    async def say(self, reply, photo=None):
        """The writer sometimes fails first. Gives the words."""
        words, fails = next(self.marks), self.random.random() < 0.15
        self.models.chat.script(*[Reply.error(500, role="writer")] * fails, Reply(reply, role="writer"))
        if photo:
            self.place.send_photo(photo, words, reply_to=self.card)
        else:
            self.place.say(words, reply_to=self.card if self.place.chat.type != "private" else None)
        await self.at_rest()
        if fails:
            await self.place.press(self.place.chat.bot_messages[-1], "Retry")
            await self.at_rest()
        told = self.models.chat.calls_as("writer")[-1].parts
        assert told["new_request"] == words
        assert all(each.words in told["history"] for each in self.line)
        assert told["picture"].startswith("Painted") == bool(self.in_reach or self.now.edits)
        return words

    def move_to(self, line):
        self.left.append(self.line)
        self.line = line
        self.look()

    def look(self):
        self.card = [each for each in self.place.chat.bot_messages if each.now.marked("pre")][-1]

    async def begin(self):
        self.models.chat.script(Reply(prompt := f"P {next(self.marks)}.", role="writer"))
        self.card, self.line = await self.place.card("w0w"), (Version(prompt, "w0w"),)

    async def refine(self):
        photos = (self.new_photo(),) * (self.random.random() < 0.3)
        words = await self.say(prompt := f"P {next(self.marks)}.", *photos)
        self.move_to((*self.line, Version(prompt, words, self.now.ratio, self.now.photos + photos)))

    async def retouch(self):
        words = await self.say("<retouch/>" + (prompt := f"R {next(self.marks)}."))
        self.move_to((*self.line, replace(self.now, prompt=prompt, words=words, edits=self.in_reach[0])))

    async def new_idea(self):
        words = await self.say("<new/>" + (prompt := f"P {next(self.marks)}."))
        self.move_to((Version(prompt, words, self.now.ratio),))

    async def reshape(self):
        ratio = self.random.choice([each for each in ("16:9", "1:1", "9:16") if each != self.now.ratio])
        await self.say(f"<say>Reshaped.</say><ratio>{ratio}</ratio>")
        self.move_to((*self.line, replace(self.now, words="", ratio=ratio)))

    async def go_back(self):
        number, shown = self.random.randrange(1, len(self.line)), len(self.place.chat.pictures)
        await self.say(f"<back>{number}</back>")
        self.move_to(self.line[:number])
        again = [each.file.data for each in self.place.chat.pictures[shown:]]
        assert again == [self.own_picture] * bool(self.own_picture)

    async def undo(self):
        if self.random.random() < 0.5:
            await self.say("<undo/>")
        else:
            await self.place.tap(self.card, "Undo")
            await self.at_rest()
        self.line = self.left.pop()
        self.look()

    async def talk(self):
        await self.say(f"<say>I have painted it. {next(self.marks)}</say><offer>sketches</offer>")

    async def claim_in_vain(self):
        await self.say("<say>Done!</say>" + self.random.choice(["<back>99</back>", "<ratio>7:1</ratio>"]))
        assert self.place.chat.bot_messages[-1].text.startswith("Nothing changed")

    async def book(self):
        """A wish and a photo that are sent between an offer and its button."""
        await self.say("<say>Press it.</say><offer>illustrate</offer>")
        offer = self.place.chat.bot_messages[-1]
        self.models.chat.script(Reply("<say>Noted.</say>", role="writer"))
        self.place.send_photo(self.new_photo(), wish := next(self.marks), reply_to=offer)
        await self.at_rest()
        await self.place.press(offer, "Illustrate")
        await self.at_rest()
        planned = self.models.chat.calls_as("planner")[-1]
        assert wish in planned.user and "references" in planned.parts
        self.place.say("/cancel")
        await self.at_rest()
        await self.refine_by_reply()

    async def refine_by_reply(self):
        self.models.chat.script(Reply(prompt := f"P {next(self.marks)}.", role="writer"))
        self.place.say(words := next(self.marks), reply_to=self.card)
        await self.at_rest()
        self.move_to((*self.line, Version(prompt, words, self.now.ratio, self.now.photos)))

    async def approve(self):
        if fails := self.random.random() < 0.2:
            self.models.images.script(Reply.error(400))
        data = self.card.now.button("Approve")["callback_data"]
        for _tap in range(1 if fails else 2):
            self.place.person.press_data(self.card, data)
        await self.at_rest()
        self.bought += 1
        call = self.models.images.calls[-1]
        assert (call.prompt, call.body["size"]) == (self.now.prompt, RATIOS[self.now.ratio])
        assert [each.data for each in call.uploads] == ([self.now.edits] if self.now.edits else [*self.now.photos])
        if not fails:
            self.painted.setdefault(self.now.prompt, {})[self.now.ratio] = call.picture
            self.pictures.append((self.place.chat.pictures[-1], call.picture))

    async def retouch_every_picture(self):
        for message, picture in self.pictures:
            await self.place.tap(message, "Retouch")
            await self.place.answer("redder")
            await self.at_rest()
            self.look()
            await self.place.press(self.card, "Approve")
            await self.at_rest()
            assert self.models.images.calls[-1].uploads[0].data == picture


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("where", ["private", "in_group"])
async def test_a_walk(bot, private, in_group, models, photo, at_rest, where, seed):
    await bot.restart(REQUESTS_PER_MINUTE="1000", DAILY_PICTURES_PER_USER="100")
    place = private if where == "private" else in_group
    walk = Walk(f"{where} {seed}", place, models, photo, at_rest)
    await walk.begin()
    for _ in range(STEPS):
        await walk.step()

    assert walk.pictures
    place.say("/gallery")
    await place.chat.next_saying(f"{len(walk.pictures)} / {len(walk.pictures)}")
    await walk.retouch_every_picture()
