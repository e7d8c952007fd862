"""Seeded mixes of messages, replies and presses, held to three rules.

What is bought is what its card showed. Nothing is bought without an approval. No accepted words or photo vanish
without the person being told.
"""

import asyncio
import random
import re
from itertools import count

import pytest

from prompts.messages import FINISH, MATCH, ROOM
from sandbox.models import Reply
from studio.ratios import RATIOS

STEPS = 45
WISHES = [
    "add",
    "add",
    "add",
    "thanks",
    "why",
    "vertical",
    "as gongbi",
    "go back",
    "something else",
    "make the",
    "options",
]
COMMANDS = ["/draw", "/exact", "/cover"]
BUYING = ("ok", "again", "sk", "fin")


class Mix:
    def __init__(self, seed, people, chat, models, photo):
        self.random, self.people, self.chat, self.models, self.photo = random.Random(seed), people, chat, models, photo
        self.marks = count(1)
        self.marks_sent = []
        self.approvals = 0

    def step(self):
        person = self.random.choice(self.people)
        acts = {self.write: 5, self.press: 8, self.approve: 1, self.send_photo: 1, self.spoil_a_call: 1}
        self.random.choices(list(acts), list(acts.values()))[0](person)

    def write(self, person):
        opening = self.random.choice(WISHES + COMMANDS)
        self._send(lambda words, **manner: person.say(words, self.chat, **manner), opening)

    def send_photo(self, person):
        self._send(lambda words, **manner: person.send_photo(self.photo(), self.chat, words, **manner), "photo")

    def approve(self, person):
        self.approvals += 1
        person.say(self._addressed("/approve"), self.chat, reply_to=self._something_to_reply_to())

    def press(self, person):
        if messages := [each for each in self.chat.bot_messages if each.buttons][-4:]:
            message = self.random.choice(messages)
            # A phone may still show an earlier keyboard.
            seen = self.random.choice([message.now] * 4 + [each for each in message.versions if each.keyboard])
            buttons = data_on(seen)
            data = self.random.choice(buttons + [each for each in buttons if each.startswith("ok")] * 2)
            for _tap in range(self.random.choice([1, 1, 2])):
                self.approvals += data.startswith(BUYING)
                person.press_data(message, data)

    def spoil_a_call(self, _person):
        if self.random.random() < 0.5:
            self.models.images.script(Reply.error(400))
        else:
            self.models.chat.script(Reply.error(500, role="writer"))

    def _send(self, send, opening):
        mark = f"w{next(self.marks)}w"
        self.marks_sent.append(mark)
        send(self._addressed(f"{opening} {mark}"), reply_to=self._something_to_reply_to())

    def _something_to_reply_to(self):
        return self.random.choice([None] * 4 + self.chat.messages[-5:])

    def _addressed(self, words):
        if self.chat.type == "private":
            return words
        return re.sub(r"^/\w+", r"\g<0>@ink_sandbox_bot", words) if words[0] == "/" else f"@ink_sandbox_bot {words}"


def data_on(version):
    return [button["callback_data"] for row in version.keyboard for button in row if "callback_data" in button]


def asked_in(call):
    prompt = call.prompt.removeprefix(FINISH).removeprefix(MATCH).partition(ROOM.partition("{")[0])[0]
    return prompt.strip(), call.body["size"]


def shown_by(version):
    ratio = re.search(r" · ([\d.]+:\d+)", version.text)
    return (version.marked("pre")[0], RATIOS[ratio[1]]) if ratio and version.marked("pre") else None


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("where", ["private", "group"])
async def test_a_mix(idle_bot, ann, ben, group, models, photo, at_rest, apps, where, seed):
    await idle_bot.start(REQUESTS_PER_MINUTE="1000", DAILY_PICTURES_PER_USER="100")
    idle_bot.stage.telegram.privacy_mode = False
    mix = Mix(seed, *(([ann], ann.chat) if where == "private" else ([ann, ben], group)), models, photo)
    models.chat.first_word_seconds = models.images.paint_seconds = 0.3
    for _ in range(STEPS):
        mix.step()
        await (at_rest() if mix.random.random() < 0.5 else asyncio.sleep(mix.random.choice([0, 0.1, 0.4])))
    await at_rest()

    check_what_was_bought(mix)
    await check_that_nothing_vanished(mix, apps[-1].store)


def check_what_was_bought(mix):
    calls, versions = mix.models.images.calls, [version for each in mix.chat.bot_messages for version in each.versions]
    approvable = {shown_by(version) for version in versions if version.button("Approve")}
    assert 0 < len(calls) <= mix.approvals
    assert set(map(asked_in, calls)) <= approvable
    for picture in mix.chat.pictures:
        is_free = "at no cost" in picture.text or "costs nothing" in picture.text
        if is_free or any(map(picture.versions[0].button, ("Paint 1", "Move"))) or picture.reply_to.file:
            continue  # a picture shown again, a sheet, a lettered one, or what was picked from a sheet
        [call] = [call for call in calls if call.picture == picture.file.data]
        assert shown_by(picture.reply_to.now) == asked_in(call), "the card keeps what it bought"


async def check_that_nothing_vanished(mix, store):
    rows = await store.database.read(lambda db: db.exec_driver_sql("SELECT id FROM turns"))
    turns = [await store.turns.get(mix.chat.id, row.id) for row in rows]
    versions = [version for each in mix.chat.bot_messages for version in each.versions]
    pressable = {data for version in versions for data in data_on(version)}
    for mark in mix.marks_sent:
        # The earliest, since New picture and Cover repeat a request.
        turn, part = min(
            ((turn, part) for turn in turns for part in turn.parts if mark in part.text), key=lambda pair: pair[1].id
        )
        if turn.state == "failed" or part in turn.parts[: turn.failed_parts]:
            assert f"retry:{turn.id}:" in pressable, mark
        elif draft := await store.drafts.get(mix.chat.id, turn.id):
            is_on_a_card = any(version.marked("pre") == [draft.prompt] and version.keyboard for version in versions)
            assert is_on_a_card, mark
            assert mark in draft.request.text or draft.say or draft.turn_id != turn.id, mark
            assert part.attachment != "photo" or part.id in draft.references, mark
        else:
            answer = turn.outcome.get("say") or turn.outcome["concepts"][0]["why"]
            assert any(answer in version.text for version in versions), mark
