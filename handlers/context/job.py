"""A turn while it runs in a chat: the studio's job, with the message that its answer goes into."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

from pydantic import BaseModel

from handlers.context.app import App
from handlers.context.purpose import Outcome, outcome_of
from handlers.context.visit import Responder
from handlers.ui.catalogue import speak
from handlers.ui.live import Drawing, LiveMessage
from handlers.ui.messenger import Content
from handlers.ui.pacer import Rank
from storage.records import Card, Opening, Seat, Turn, TurnState
from studio.jobs import StudioJob


class Job(StudioJob, Responder):
    def __init__(self, app: App, turn: Turn, message: LiveMessage | None) -> None:
        StudioJob.__init__(self, app.studio, turn)
        Responder.__init__(self, app, turn.seat, turn.name, turn.reply_to)
        self._is_answered = turn.state == TurnState.SHOWN
        self.translation_so_far = ""
        self.reading = asyncio.Future[None]()  # of its attachments; far smaller than an Event, which counts in a crowd
        self.stop: Callable[[], object] = lambda: None
        self.typing = ExitStack()  # what lasts while the person waits for the answer
        self.use_message(message or app.screen.message(self.address, turn.message_id))

    def use_message(self, message: LiveMessage) -> None:
        self.message = message
        message.on_first_preview = partial(self.store.turns.note_message, self.turn.id)

    def end_reading(self) -> None:
        if not self.reading.done():
            self.reading.set_result(None)

    def show_typing(self) -> None:
        self.typing.enter_context(self.app.messenger.pacer.owing(self.seat.chat_id))
        if not self.app.messenger.pacer.is_crowded:
            self.typing.callback(self.app.tasks.spawn(self.app.messenger.keep_typing(self.address)).cancel)

    def is_awaited_by(self, seat: Seat) -> bool:
        """Whether that person has yet to see the answer to their own words."""
        return seat == self.seat and self.opening.takes_the_seat and not self._is_answered

    def speak(self, chosen: str | None) -> None:
        super().speak(chosen)
        speak(self.language)

    async def mark_shown(self, card: Card, *, is_done: bool) -> None:
        self.turn = replace(self.turn, state=TurnState.DONE if is_done else TurnState.SHOWN)
        await self.store.turns.mark_shown(self.turn, card)

    async def once(self, work: Callable[[], Awaitable[Outcome]], *shapes: type[BaseModel]) -> Outcome:
        """Does the work and closes the turn with its outcome, which a restart reads back as one of `shapes`."""
        outcome = cast(Outcome | None, outcome_of(self.turn, *shapes)) or await work()
        await self.close(outcome.model_dump())
        return outcome

    def before_answering(self) -> None:
        self.typing.close()

    async def show(self, drawing: Drawing, rank: Rank = Rank.ANSWER) -> None:
        """Puts the answer in the turn's own message, in place of a preview or a failure notice."""
        self.before_answering()
        await self.message.show(drawing, rank=rank)
        self._is_answered = True

    async def show_nothing(self) -> None:
        """For an answer that comes by another way. It takes away a preview."""
        self._is_answered = True
        await self.message.remove()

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


@dataclass(frozen=True)
class Work:
    """What one kind of turn does."""

    run: Callable[[Job], Awaitable[None]]
    joins_after_failure: bool = True
    takes_an_article: bool = False
