"""`inkbot draw`: the chat's loop at a terminal. Words refine the prompt, and only a yes buys the picture."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bot import advice, clients
from bot.settings import SetupError, StudioSettings
from bot.terminal import approval, console, runs, saving, troubles
from bot.terminal.sitting import STOP_SECONDS, Flags, Sitting, sitting
from bot.terminal.troubles import TROUBLES, WORDING, in_words
from providers.faults import Fault
from storage.records import Draft, Opening, Part, Request, TurnState
from storage.renders import Render, RenderState
from storage.usage import Spent
from studio import attachments, buying, conversation, drafting, follow_ups, language, writing
from studio.conversation import Begin, Join, Message
from studio.jobs import StudioJob, spares_the_words
from studio.talk import Talk


@dataclass(frozen=True)
class Options(Flags):
    words: Sequence[str]
    output: Path | None

    @property
    def text(self) -> str:
        return " ".join(self.words).strip()

    def check(self) -> None:
        if self.text in ("", "-"):
            raise SetupError('Describe the picture, as in: inkbot draw "a fisherman on a winter river"')
        super().check()
        saving.require_a_place(self.output)


async def draw(settings: StudioSettings, options: Options, own_language: str) -> None:
    async with sitting(settings, options) as begun:
        try:
            await _Drawing(**vars(begun), options=options, own_language=own_language).from_words_to_a_file()
        except TROUBLES as trouble:
            raise SetupError(f"{in_words(trouble, settings)} No picture was bought.") from None


@dataclass
class _Drawing(Sitting):
    options: Options
    own_language: str  # the system's
    habit: str | None = None  # what the person has been writing in
    latest: tuple[StudioJob, Draft] | None = None
    photos: tuple[int, ...] = ()  # they hold for the whole run, also across a new idea
    was_asked: bool = False  # by the writer, so that a yes or a no is for the writer

    async def from_words_to_a_file(self) -> None:
        options = self.options
        attachments.check_length(options.text)
        opening = await self.opening_for(options)
        self.photos = opening.request.photos
        await self._write(await self._begin(opening, options.text, may_talk=False))
        if options.yes or await self._is_approved():
            assert self.latest
            await self._paint(self.latest[1])

    async def _is_approved(self) -> bool:
        while True:
            assert self.latest
            cost = advice.cost_in_words(buying.listed_dollars(self.studio, self.latest[1]))
            if not console.is_attended():
                advised = f"To paint it, add --yes. The cost is {cost}."
                raise SetupError(f"No picture was bought, since there is no terminal to ask. {advised}")
            await self.studio.tasks.finished()
            words = approval.ask(f"Paint it? The cost is {cost}.", model_has_asked=self.was_asked)
            if isinstance(words, bool):
                return words
            try:
                await self._refine(words)
            except TROUBLES as trouble:
                console.show(f"{in_words(trouble, self.settings)} The prompt is as it was.", "red")

    async def _refine(self, words: str) -> None:
        store, seat = self.run.store, self.run.seat
        attachments.check_length(words)
        match conversation.next_step(await conversation.state_of(store, seat), Message(text=words)):
            case Begin(opening):
                await self._write(await self._begin(opening, words, may_talk=True))
            case Join(turn_id):
                joined = await store.turns.join(turn_id, seat, Part(await self.run.new_id(), words), None)
                assert joined  # only a replay gives none
                await self._write(StudioJob(self.studio, joined))
            case _:
                console.show("Good. Only y buys the picture.")

    async def _begin(self, opening: Opening, words: str, *, may_talk: bool) -> StudioJob:
        self.habit = language.of_person(words, self.habit, self.own_language)
        opening = replace(opening, request=opening.request.then(Request(photos=self.photos)))
        return await self.begin(opening, words, self.habit, may_talk=may_talk)

    async def _write(self, job: StudioJob) -> None:
        try:
            with console.streaming() as preview:
                if self.latest:  # only now is its intent known to be of use, and an earlier turn may have stored it
                    earlier = await self.studio.draft(runs.OWNER, self.latest[1].id)
                    if follow_ups.wants_an_intent(earlier):
                        await follow_ups.rewrite_intent(self.latest[0], earlier)
                result = await writing.write(job, WORDING, preview)
        except (Fault, Spent) as trouble:
            is_joinable = isinstance(trouble, Fault) and spares_the_words(trouble)
            await job.store.turns.end(job.turn, TurnState.FAILED, joinable=is_joinable)
            raise
        self.was_asked = isinstance(result, Talk) and any(mark in result.answer.say for mark in "?？؟")
        if not self.options.yes:
            console.drop_what_was_typed_ahead()  # or a y could buy a prompt that nobody has seen
        if isinstance(result, Draft):
            if not self.latest and (ratio := job.opening.ratio) and result.request.ratio != ratio:  # the flag wins
                result = await drafting.reshape(self.studio, result, await self.run.new_id(), self.run.seat, ratio)
            self.latest = job, result
            await self._show(job, result)
        elif isinstance(result, Talk):
            console.show(result.answer.say or "That is offered only in a chat with the bot.")
        await job.store.turns.end(job.turn, TurnState.DONE)

    async def _show(self, job: StudioJob, draft: Draft) -> None:
        request = draft.request
        console.show("\n\n".join(filter(None, [draft.say, draft.prompt])))
        if follow_ups.wants_a_translation(draft) and not self.options.yes:
            with console.waiting("Translating…"):
                translation = await follow_ups.translate(job, draft)
            console.show(f"\n{translation or 'The translation failed; the prompt is not affected.'}")
        if request.lettering:
            console.show("\nLettering: " + " · ".join(request.lettering.words))
        photos = [f"references: {len(request.photos)}"] if request.photos else []
        console.show("\n" + " · ".join([self.studio.styles[request.style].name, request.ratio, *photos]), "dim")

    async def _paint(self, draft: Draft) -> None:
        saving.require_a_place(self.options.output)  # again, since refining takes time
        [render] = await buying.approve(self.studio, buying.Approval(await self.run.new_id(), self.run.seat), draft)
        with console.waiting("Painting…"):
            render = await self._painted(render)
        if render.progress.link:
            console.show("The picture's link did not answer for a minute. The next inkbot draw tries it again.")
            raise SystemExit(1)  # the run gives the address as it ends
        if render.state != RenderState.STORED:
            await self.run.settle(render)
            raise SetupError(await troubles.why_no_picture_came(self.run.store, render, self.model))
        try:
            path = await saving.save(self.run.store, render, self.options.output, self.settings.fonts_dir)
        except OSError as error:
            console.show(f"The picture is painted, but could not be written: {error.strerror}.")
            raise SystemExit(1) from None  # the run says how to get it as it ends
        await self.run.settle(render)
        dollars = await self.run.store.charges.for_render(render.id)
        console.show(f"Saved {path}. The cost was {advice.cost_in_words(dollars)}.", "dim")
        report = {"path": str(path), "prompt": draft.prompt, "dollars": dollars}
        console.give(json.dumps(report) if self.options.json else str(path))

    async def _painted(self, bought: Render) -> Render:
        store = self.run.store
        async with clients.painters(self.settings.all_image_models, store) as painters:
            painter = painters[bought.order.queue]
            painting = asyncio.create_task(painter.take(bought.id, self.settings.daily_budget))
            await _outlasting_one_ctrl_c(painting, partial(store.renders.get, runs.OWNER, bought.id))
            return await self.outcome_of(bought, painter)


async def _outlasting_one_ctrl_c(painting: asyncio.Task[None], look_up: Callable[[], Awaitable[Render | None]]) -> None:
    try:
        await asyncio.shield(painting)
    except asyncio.CancelledError:
        now = await look_up()
        if now and (now.state == RenderState.APPROVED or now.progress.job_id) and painting.cancel():  # at no cost
            raise
        console.show(f"It is already sent, so it has {STOP_SECONDS} seconds to come. Ctrl-C again gives it up.")
        await asyncio.wait([painting], timeout=STOP_SECONDS)
        if painting.cancel():
            raise
