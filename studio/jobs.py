"""A turn while it runs: its request, its language, its calls to the chat model, and its close."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from prompts import structures, tags
from prompts.messages import Messages, ask_for_repair
from prompts.structures import Remarks, Shape
from providers.chat import Reply
from providers.faults import Cause, Fault, Service
from providers.prices import guess_tokens
from storage.records import Draft, Json, Opening, Request, Turn, TurnState
from studio import language
from studio.core import Studio

OnText = Callable[[str], None]


class Overtaken(Exception):
    """More words joined the turn, or it was cancelled, just as this job finished."""


def spares_the_words(fault: Fault) -> bool:
    """Words that were themselves the trouble must not be carried into the person's next try."""
    return fault.service == Service.CHAT and fault.cause not in (Cause.MODERATION, Cause.REJECTED)


class StudioJob:
    """As much of a job as needs no chat."""

    def __init__(self, studio: Studio, turn: Turn) -> None:
        self.studio, self.store, self.seat = studio, studio.store, turn.seat
        self.turn, self.opening, self.language = turn, turn.opening, turn.language
        self.request = Request.of(turn.parts)  # what this turn's own messages ask

    @property
    def latest(self) -> Request:
        """The request, less what came before a failure."""
        failed_parts = self.turn.failed_parts
        return Request.of(self.turn.parts[failed_parts:]) if failed_parts else self.request

    @property
    def waiting(self) -> Request:
        """What was asked before that, and has made no draft yet."""
        return self.opening.request.then(Request.of(self.turn.parts[: self.turn.failed_parts]))

    @property
    def has_written(self) -> bool:
        """Whether the turn had made a draft or an answer in words before a restart."""
        return self.turn.state != TurnState.OPEN and (self.turn.outcome is None or "said" in self.turn.outcome)

    def ask_for_a_card(self, request: Request) -> None:
        """For work that has made a request of the turn's words, which takes their place."""
        self.opening = replace(self.opening, request=replace(self.opening.request, text=""))
        self.turn, self.request = replace(self.turn, failed_parts=0, may_talk=False), request

    def speak(self, chosen: str | None) -> None:
        self.language = self.store.chats.language_in(self.seat.chat_id, chosen or self.language)

    def speak_as(self, words: str) -> None:
        """A transcript or an article can show a language that the message itself did not."""
        self.speak(language.of_words(words, self.language))

    @property
    def language_name(self) -> str:
        """As a model is told it."""
        return language.english_name(self.language)

    async def complete(self, messages: Messages, on_text: OnText | None = None, *, purpose: str = "") -> str:
        """`purpose` is what its charge is for, if not for the turn's own kind."""
        if text := await self._call(messages, on_text, purpose=purpose):
            return text
        raise Fault(Service.CHAT, Cause.EMPTY)

    async def structure(self, shape: type[Shape], messages: Messages, variables: Sequence[str] = ()) -> Shape:
        """Asks for a JSON object, and once for a repair."""
        return await self.read_json(lambda reply: structures.parse(shape, reply, variables), messages)

    async def structure_or_remarks(self, shape: type[Remarks], messages: Messages, *, may_talk: bool) -> Remarks:
        """An object of that shape, or else, where words may be talk, bare remarks."""

        def read(reply: str) -> Remarks:
            return (structures.remarks_alone(shape, reply) if may_talk else None) or structures.parse(shape, reply)

        return await self.read_json(read, messages)

    async def close(self, result: Draft | Json, next_words: Opening | None = None) -> None:
        """Stores the result. From here on, more words begin another turn."""
        if self.turn.state == TurnState.OPEN:
            if not await self.store.turns.close(self.turn, result, next_words):
                raise Overtaken
            self.turn = replace(self.turn, state=TurnState.CLOSED)

    async def stored_draft(self) -> Draft | None:
        """The one that the turn had made before a restart."""
        has_one = self.turn.state != TurnState.OPEN and self.turn.outcome is None
        return await self.studio.draft(self.seat.chat_id, self.turn.id) if has_one else None

    async def read_json(self, read: Callable[[str], Shape], messages: Messages) -> Shape:
        """`read` raises ValueError with what to repair."""
        for _attempt in range(2):
            reply = await self._call(messages, None, as_json=True)
            try:
                return read(reply)
            except ValueError as problem:
                messages = ask_for_repair(messages, reply or "{}", str(problem))
        raise Fault(Service.CHAT, Cause.MALFORMED)

    async def _call(
        self, messages: Messages, on_text: OnText | None, *, as_json: bool = False, purpose: str = ""
    ) -> str:
        model, came = self.studio.chat_model, Reply()
        used = partial(came.used_after, guess_tokens(*(each["content"] for each in messages)))
        # A card that is out is owed its translation, whatever is left of the budget.
        is_open = self.turn.state == TurnState.OPEN
        async with self.studio.budget.charged(self.seat, model, purpose or self.opening.kind, used, may_refuse=is_open):
            reply = await model.complete(messages, on_text, as_json=as_json, into=came)
        self.studio.owner.note_success(Service.CHAT)
        return tags.without_control_tags(reply.text)
