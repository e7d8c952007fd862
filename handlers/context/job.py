"""A turn while it runs: the tools of its work."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self, cast

from pydantic import BaseModel

from handlers.context import admins
from handlers.context.app import App
from handlers.context.charging import charged
from handlers.context.exchange import Exchange
from handlers.context.purpose import Outcome, outcome_of
from handlers.ui import language
from handlers.ui.catalogue import speak
from handlers.ui.live import Drawing, LiveMessage
from handlers.ui.messenger import Content
from handlers.ui.pacer import Rank
from prompts import replies, structures
from prompts.messages import Messages, ask_for_repair
from prompts.structures import Shape
from providers.chat import Reply
from providers.faults import Cause, Fault, Service
from providers.prices import guess_tokens
from storage.records import Attachment, Card, Draft, Json, Opening, Part, Seat, Turn, TurnState


class Overtaken(Exception):
    """More words joined the turn, or it was cancelled, just as this job finished."""


@dataclass
class Request:
    """All the parts of a turn, put together."""

    text: str = ""
    heard: str = ""
    picture_ids: list[int] = field(default_factory=list)
    parts: Sequence[Part] = ()  # with what their attachments hold

    @classmethod
    def of(cls, parts: Sequence[Part]) -> Self:
        text = "\n".join(filter(None, (words for part in parts for words in (part.text, part.content))))
        heard = " ".join(part.content or "" for part in parts if part.attachment == Attachment.VOICE)
        return cls(text, heard, [part.id for part in parts if part.attachment == Attachment.PHOTO], parts)


class Job(Exchange):
    def __init__(self, app: App, turn: Turn, message: LiveMessage | None) -> None:
        super().__init__(app, turn.seat, turn.name, turn.reply_to)
        self.turn, self.opening, self.language = turn, turn.opening, turn.language
        self.request = Request()
        self._is_answered = turn.state == TurnState.SHOWN
        self.translation_so_far = ""
        self.stop: Callable[[], object] = lambda: None
        self.waiting = ExitStack()  # what lasts while the person waits for the answer
        self.use_message(message or app.screen.message(self.address, turn.message_id))

    def use_message(self, message: LiveMessage) -> None:
        self.message = message
        message.on_first_preview = partial(self.store.turns.note_message, self.turn.id)

    def show_typing(self) -> None:
        self.waiting.enter_context(self.app.messenger.pacer.owing(self.seat.chat_id))
        if not self.app.messenger.pacer.is_crowded:
            self.waiting.callback(self.app.tasks.spawn(self.app.messenger.keep_typing(self.address)).cancel)

    def is_awaited_by(self, seat: Seat) -> bool:
        """Whether that person has yet to see the answer to their own words."""
        return seat == self.seat and not self.opening.aside and not self._is_answered

    def speak_as(self, words: str) -> None:
        """A transcript or an article can show a language that the message itself did not."""
        self.speak(language.of_words(words, self.language))

    def speak(self, chosen: str | None) -> None:
        self.language = language.of_chat(self.chat, chosen, self.language)
        speak(self.language)

    async def complete(
        self, messages: Messages, on_text: Callable[[str], None] | None = None, *, purpose: str = ""
    ) -> str:
        """`purpose` is what its charge is for, if not for the turn's own kind."""
        if text := await self._call(messages, on_text, purpose=purpose):
            return text
        raise Fault(Service.CHAT, Cause.EMPTY)

    async def structure(self, shape: type[Shape], messages: Messages, variables: Sequence[str] = ()) -> Shape:
        """Asks for a JSON object, and once for a repair."""
        for _attempt in range(2):
            reply = await self._call(messages, None, as_json=True)
            try:
                return structures.parse(shape, reply, variables)
            except ValueError as problem:
                messages = ask_for_repair(messages, reply or "{}", str(problem))
        raise Fault(Service.CHAT, Cause.MALFORMED)

    async def close(self, result: Draft | Json, next_words: Opening | None = None) -> None:
        """Stores the result. From here on, more words begin another turn."""
        if self.turn.state == TurnState.OPEN:
            if not await self.store.turns.close(self.turn, result, next_words=next_words):
                raise Overtaken
            self.turn = replace(self.turn, state=TurnState.CLOSED)

    async def mark_shown(self, card: Card, *, is_done: bool) -> None:
        self.turn = replace(self.turn, state=TurnState.DONE if is_done else TurnState.SHOWN)
        await self.store.turns.mark_shown(self.turn, card)

    async def once(self, work: Callable[[], Awaitable[Outcome]], *shapes: type[BaseModel]) -> Outcome:
        """Does the work and closes the turn with its outcome, which a restart reads back as one of `shapes`."""
        outcome = cast(Outcome | None, outcome_of(self.turn, *shapes)) or await work()
        await self.close(outcome.model_dump())
        return outcome

    def before_answering(self) -> None:
        self.waiting.close()

    async def show(self, drawing: Drawing, rank: Rank = Rank.ANSWER) -> None:
        """Puts the answer in the turn's own message, in place of a preview or a failure notice."""
        self.before_answering()
        await self.message.show(drawing, rank=rank)
        self._is_answered = True

    async def show_as_question(self, content: Content, opening: Opening) -> None:
        """Like `show`, and a reply to the message begins a turn with this opening."""
        await self.show(content)
        assert self.message.message_id
        seat = replace(self.seat, chat_id=self.message.address.chat_id)
        await self.store.seats.add_question(seat, self.message.message_id, opening)

    async def ask(self, question: str, opening: Opening, example: str | None = None) -> None:
        await self.close({})
        await super().ask(question, opening, example)
        await self.message.remove()  # a reply box needs a new message

    async def expect(self, opening: Opening) -> None:
        await self.store.seats.expect(self.seat, opening, unless_moved_on=True)

    async def _call(
        self, messages: Messages, on_text: Callable[[str], None] | None, *, as_json: bool = False, purpose: str = ""
    ) -> str:
        model, came, sent = self.app.chat_model, Reply(), guess_tokens(*(each["content"] for each in messages))
        # A card that is out is owed its translation, whatever is left of the budget.
        is_open = self.turn.state == TurnState.OPEN
        async with charged(
            self.app, self.seat, model, purpose or self.opening.kind, partial(came.used_after, sent), may_refuse=is_open
        ):
            reply = await model.complete(messages, on_text, as_json=as_json, into=came)
        admins.note_success(self.app, Service.CHAT)
        return replies.without_control_tags(reply.text)


@dataclass(frozen=True)
class Work:
    """What one kind of turn does."""

    run: Callable[[Job], Awaitable[None]]
    joins_after_failure: bool = True


@dataclass
class Jobs:
    works: Mapping[str, Work] = field(default_factory=dict)  # by kind
    running: dict[int, Job] = field(default_factory=dict)  # by turn


def running_jobs(app: App) -> list[Job]:
    return list(app.state(Jobs).running.values())
