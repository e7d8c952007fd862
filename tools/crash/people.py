"""What the simulated people do. Each step ends only if it gets its answer, however often the bot dies."""

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from handlers.ui.buttons import Action, Press
from sandbox.loopback import Json
from sandbox.models.painter import swatch
from sandbox.telegram.chats import Chat
from sandbox.telegram.messages import Message, Version
from sandbox.telegram.people import Person
from sandbox.waiting import until

PATIENCE = 240
PAGES = 3


@dataclass
class Books:
    """What people have done, by their own count."""

    marks: list[str] = field(default_factory=list)  # one in each request that must become a draft
    purchases: Counter[str] = field(default_factory=Counter)  # by the mark of the card that was approved
    pages: Counter[str] = field(default_factory=Counter)  # by the mark of each page that was bought
    errands: Counter[str] = field(default_factory=Counter)
    is_over: bool = False

    def new_mark(self) -> str:
        self.marks.append(f"r{len(self.marks)}x")
        return self.marks[-1]


class Customer:
    def __init__(self, person: Person, chat: Chat, books: Books, seed: int) -> None:
        self._person, self._chat, self._books = person, chat, books
        self._chance = random.Random(f"{seed} {person.id}")

    async def talk(self) -> None:
        chance = self._chance
        errands = self._thank, self._get_ideas, self._restyle, self._cancel, self._cover, self._template, self._export
        while not self._books.is_over:
            card, mark = await self._ask("/draw@ink_sandbox_bot ", None)
            for _ in range(chance.randrange(3)):
                card, mark = await self._ask(chance.choice(["", "加上一轮明月和远处的群山 "]), card)
            if self._chat.id > 0 and chance.random() < 0.3:
                errand = chance.choice([*errands, self._send_a_photo, self._speak])
                await errand(card)
                self._books.errands[errand.__name__.strip("_").replace("_", " ")] += 1
                continue
            if chance.random() < 0.2:
                await self._make_a_set()
                continue
            if chance.random() < 0.3:
                await self._choose_among_sketches(card, mark)
                continue
            if self._chat.id > 0 and chance.random() < 0.35:
                await self._paint_at_home(card, mark)
                continue
            answer = await self._buy(card, card, "✅", mark, presses=chance.randint(1, 3))
            if self._chat.id > 0 and answer.file and chance.random() < 0.2:
                await self._letter(answer)
                continue
            if self._chat.id > 0 and answer.file and chance.random() < 0.3:
                await self._enlarge_or_fix(answer, mark)
                continue
            while chance.random() < 0.4:
                answer = await self._buy(
                    card, answer, _label_of(answer, Action.AGAIN), mark, presses=chance.randint(1, 2)
                )

    async def _ask(self, lead: str, reply_to: Message | None) -> tuple[Message, str]:
        mark = self._books.new_mark()
        self._person.say(lead + mark, self._chat, reply_to=reply_to if self._chat.id < 0 else None)
        return await self._card_of(mark), mark

    async def _choose_among_sketches(self, card: Message, mark: str) -> None:
        sheet = await self._buy(card, card, _label_of(card, Action.SKETCHES), mark, presses=2)
        if vote := _data_of(sheet, Action.VOTE):
            self._person.press_data(sheet, vote)
            await self._message("a poll", lambda each: each.now.poll and each.reply_to is sheet)
            self._books.errands["vote"] += 1
        if pick := _label_of(sheet, Action.FINISH):  # or else it is the notice of an interrupted render
            await self._buy(sheet, sheet, pick, mark, presses=2)
            self._books.errands["finish a sketch"] += 1

    async def _paint_at_home(self, card: Message, mark: str) -> None:
        self._person.press_data(card, _data_of(card, Action.OTHERS).replace(Action.OTHERS, Action.MODEL) + "local")
        await until(lambda: "local" in card.text, "the card's new model", timeout=PATIENCE, signal=self._chat.changed)
        answer = await self._buy(card, card, "✅", mark, presses=2)
        while answer.file and self._chance.random() < 0.4:
            answer = await self._buy(card, answer, _label_of(answer, Action.AGAIN), mark, presses=2)
        self._books.errands["choose a model"] += 1

    async def _make_a_set(self) -> None:
        """Each paragraph is a mark, and so becomes a page. A set that a kill left short gets Retry."""
        marks = [self._books.new_mark() for _ in range(PAGES)]
        self._person.say("/illustrate@ink_sandbox_bot " + "\n".join(marks), self._chat)
        plan = await self._card_of(marks[0])
        self._books.pages.update(marks)
        for _ in range(2):
            self._person.press(plan, "✅")
        end = await self._message("the end of a set", lambda each: each.reply_to is plan and each.buttons)
        self._books.errands["set"] += 1
        if retry := _data_of(end, Action.REST):
            self._books.pages.update(marks)
            self._person.press_data(end, retry)
        else:
            await self._mend(end)

    async def _mend(self, closing: Message) -> None:
        """A free revision, one that buys a page, and Undo."""
        title, ending = self._books.new_mark(), self._books.new_mark()
        self._person.say(f"call it {title}", self._chat, reply_to=closing)
        closing = await self._message("a new title", lambda each: title in each.text and each.id > closing.id)
        self._person.say(f"swap 1 and 2, and end with {ending}", self._chat, reply_to=closing)
        card = await self._card_of(ending)
        self._books.pages[ending] += 1
        approve = _data_of(card, Action.APPROVE)
        for _ in range(2):
            self._person.press_data(card, approve)
        closing = await self._message("the mended set", lambda each: each.reply_to is card and each.buttons)
        self._person.press_data(closing, _data_of(closing, Action.UNDO_SET))
        await self._message("the set as it was", lambda each: title in each.text and _data_of(each, Action.PUT_BACK))
        self._books.errands["mend a set"] += 1

    async def _letter(self, picture: Message) -> None:
        await self._brings(Action.MOVE, lambda: self._person.say("/text Still Water", reply_to=picture))
        self._books.errands["letter"] += 1

    async def _enlarge_or_fix(self, picture: Message, mark: str) -> None:
        render_id = _data_of(picture, Action.MORE).split(":")[1]
        if self._chance.random() < 0.5:
            with_fix = await self._message("a finding", lambda each: _data_of(each, Action.FIX) == f"fix:{render_id}:")
            await self._press_in_turn(with_fix, Action.FIX, Action.APPROVE)
            self._books.errands["fix"] += 1
            return
        self._person.press_data(picture, f"{Action.MORE}:{render_id}:")
        card = await self._brings(
            Action.APPROVE, lambda: self._person.press_data(picture, f"{Action.LARGE}:{render_id}:")
        )
        await self._buy(card, card, "✅", mark, presses=2)
        self._books.errands["large"] += 1

    async def _buy(self, card: Message, on: Message, sign: str, mark: str, presses: int) -> Message:
        def answers() -> dict[str, Message]:
            replies = [message for message in card.chat.bot_messages if message.reply_to is card]
            return {
                again["callback_data"]: each
                for each in replies
                if (again := _button_of(each.versions[0], Action.AGAIN))
            }

        before = answers()
        for _ in range(presses):
            self._person.press(on, sign)
        self._books.purchases[mark] += 1
        new = await until(
            lambda: answers().keys() - before, f"a picture of {mark}", timeout=PATIENCE, signal=card.chat.changed
        )
        return answers()[new.pop()]

    async def _thank(self, _card: Message) -> None:
        await self._chat.answer_to(self._person.say("thanks!"), timeout=PATIENCE)

    async def _get_ideas(self, card: Message) -> None:
        ideas = _data_of(card, Action.OTHERS).replace(Action.OTHERS, Action.IDEAS)
        question = await self._brings(Action.IDEA, lambda: self._person.press_data(card, ideas))
        await self._press_in_turn(question, Action.IDEA, Action.APPROVE)

    async def _restyle(self, card: Message) -> None:
        await self._brings(Action.APPROVE, lambda: self._pick_a_style(card))

    async def _cancel(self, card: Message) -> None:
        self._pick_a_style(card)
        await until(lambda: not card.buttons or "gongbi" in card.text.lower() or "工笔" in card.text, timeout=PATIENCE)
        await self._chat.answer_to(self._person.say("/cancel"), timeout=PATIENCE)

    async def _cover(self, _card: Message) -> None:
        offer = await self._brings(Action.COVER, lambda: self._person.send_document("post.txt", b"On slow rivers."))
        await self._press_in_turn(offer, Action.COVER, Action.CONCEPT, Action.APPROVE)

    async def _template(self, _card: Message) -> None:
        notes = "goal: a poster\nvariables: season\nconstraints: no words\nrequirements: calm"
        await self._brings(Action.USE_TEMPLATE, lambda: self._person.say(f"/template {notes}"))
        self._person.say(f"/use a-poster {(mark := self._books.new_mark())}")
        await self._card_of(mark)

    async def _export(self, _card: Message) -> None:
        await self._chat.answer_to(self._person.say("/export"), timeout=PATIENCE)

    async def _send_a_photo(self, _card: Message) -> None:
        self._person.send_photo(swatch(0), caption=(mark := self._books.new_mark()))
        await self._card_of(mark)

    async def _speak(self, _card: Message) -> None:
        await self._brings(Action.APPROVE, lambda: self._person.send_voice(b"OggS"))

    def _pick_a_style(self, card: Message) -> None:
        self._person.press_data(card, _data_of(card, Action.STYLES).replace(Action.STYLES, Action.STYLE) + "gongbi")

    async def _press_in_turn(self, message: Message, first: Action, *following: Action) -> None:
        if following:
            brought = await self._brings(
                following[0], lambda: self._person.press_data(message, _data_of(message, first))
            )
            await self._press_in_turn(brought, *following)

    async def _brings(self, action: Action, deed: Callable[[], object]) -> Message:
        """Waits for a button that was not there before, since a kill can repeat an earlier message."""
        before = {"", *(_data_of(message, action) for message in self._chat.bot_messages)}
        deed()
        return await self._message(f"a new {action.name}", lambda message: _data_of(message, action) not in before)

    async def _card_of(self, mark: str) -> Message:
        return await self._message(f"the card of {mark}", lambda each: mark in each.text and each.now.button("✅"))

    async def _message(self, what: str, fits: Callable[[Message], object]) -> Message:
        def found() -> Message | None:
            return next(filter(fits, self._chat.bot_messages), None)

        try:
            return await until(found, what, timeout=PATIENCE, signal=self._chat.changed)
        except TimeoutError as error:
            raise TimeoutError(f"{error}:\n{self._chat.transcript[-3000:]}") from None


def _button_of(version: Version, action: Action) -> Json:
    presses = ((Press.parse(each.get("callback_data", "")), each) for row in version.keyboard for each in row)
    return next((button for press, button in presses if press and press.action == action), {})


def _label_of(message: Message, action: Action) -> str:
    return str(_button_of(message.now, action).get("text", ""))


def _data_of(message: Message, action: Action) -> str:
    return str(_button_of(message.now, action).get("callback_data", ""))
