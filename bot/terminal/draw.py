"""`inkbot draw`: the chat's loop at a terminal. Words refine the prompt, and only a yes buys the picture."""

import asyncio
import json
import logging
import time
import unicodedata
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bot import advice, clients
from bot.image_settings import ImageSettings
from bot.settings import SetupError, StudioSettings
from bot.terminal import console, runs, saving
from bot.terminal.runs import Run
from prompts.styles import STYLE_LENGTH, Styles
from providers import child, heavy
from providers.faults import Fault
from providers.pictures import MOST_PIXELS
from storage.chats import Chat
from storage.pictures import Picture
from storage.records import Attachment, Draft, Opening, Part, Request, Turn, TurnState
from storage.renders import Render, RenderState
from storage.usage import Spent
from studio import attachments, buying, conversation, drafting, language, writing
from studio.attachments import FILE_BYTES
from studio.concurrency import Tasks
from studio.conversation import Begin, Join, Message
from studio.core import Owner, Studio
from studio.following import Wording
from studio.jobs import StudioJob, spares_the_words
from studio.painting import fault_of
from studio.queues import LINK_WAIT_SECONDS
from studio.ratios import RATIOS, as_ratio
from studio.refusals import Reason, Refused
from studio.talk import Talk
from studio.words import plain, says_quit

LINK_SECONDS = 60  # then the person is given the address, where a chat would try for an hour
STOP_SECONDS = 20
_WORDING = Wording(
    nothing_changed="Nothing changed.",
    partly_followed="I could not do all of that.",
    no_such_version="There is no such earlier version.",
    no_such_shape="The ratios are: {ratios}",
    buttons={"Approve": "y"},
)
_REASONS = {
    Reason.DISK_FULL: "the disk of the terminal's store has no room for a picture",
    Reason.TEXT_TOO_LONG: "the words are over the limit of {count:,} characters",
    Reason.TAKES_NO_PHOTOS: "this image model cannot work from a photo",
    Reason.TOO_MANY_PHOTOS: "this image model takes at most {count}",
    Reason.PHOTO_TOO_LARGE: f"it is over the limit of {FILE_BYTES >> 20} MB or {MOST_PIXELS // 10**6} megapixels",
    Reason.TOO_SLOW_TO_READ: f"it took over the limit of {child.SECONDS} seconds to read",
    Reason.TOO_COMPLEX_TO_READ: f"it took over the limit of {child.MEMORY_BYTES >> 20} MB of memory to read",
    Reason.TITLE_TOO_LONG: "the title is over the limit of {count} characters",
    Reason.INSCRIPTION_TOO_LONG: "the inscription is over the limit of {count} characters",
    Reason.SEAL_TOO_LONG: "the seal is over the limit of {count} characters",
    Reason.LETTERS_LACKING: "no font has these letters, which FONTS_DIR can add: {letters}",
    Reason.NO_SUCH_PLACE: "words can go at the top, the bottom, the left, the right, the centre, or in a corner",
    Reason.NOT_A_PICTURE: "it is not a whole PNG, JPEG or WebP picture",
    Reason.REFERENCE_NOT_KEPT: "a reference is no longer kept, because of KEEP_ORIGINALS_DAYS",
}


@dataclass(frozen=True)
class Options:
    words: Sequence[str]
    style: str
    ratio: str
    model: str
    reference: Sequence[Path]
    output: Path | None
    yes: bool
    json: bool

    @property
    def text(self) -> str:
        return " ".join(self.words).strip()

    def check(self) -> None:
        """All that needs no settings."""
        if self.text in ("", "-"):
            raise SetupError('Describe the picture, as in: inkbot draw "a fisherman on a winter river"')
        if self.ratio and as_ratio(self.ratio) not in RATIOS:
            raise SetupError(f"--ratio {self.ratio}: it must be one of {', '.join(RATIOS)}.")
        if len(self.style) > STYLE_LENGTH:
            raise SetupError(f"--style: it is over the limit of {STYLE_LENGTH:,} characters.")
        for path in self.reference:
            if not path.is_file():
                raise SetupError(f"--reference {path}: it is not a plain file.")
        saving.require_a_place(self.output)


async def draw(settings: StudioSettings, options: Options, own_language: str) -> None:
    logging.getLogger("studio").setLevel(logging.ERROR)  # what it would warn of is said here in better words
    styles, tasks, model = Styles(settings.styles_dir), Tasks(), advice.chosen_model(settings, options.model)
    async with runs.own_run(settings) as run, clients.studio(settings, run.store, styles, Owner(), tasks) as studio:
        try:
            await _Drawing(settings, model, studio, run, options, own_language).run()
        except (Fault, Refused, Spent) as trouble:
            raise SetupError(f"{_in_words(trouble, settings)} No picture was bought.") from None
        finally:
            await tasks.finished()  # the last charges


@dataclass
class _Drawing:
    settings: StudioSettings
    model: ImageSettings
    studio: Studio
    own: Run
    options: Options
    own_language: str  # the system's
    habit: str | None = None  # what the person has been writing in
    latest: tuple[StudioJob, Draft] | None = None
    photos: tuple[int, ...] = ()  # they hold for the whole run, also across a new idea
    was_asked: bool = False  # by the writer, so that a yes or a no is for the writer

    async def run(self) -> None:
        options = self.options
        attachments.check_length(options.text)
        self.own.store.chats.assume(Chat(runs.OWNER, model=self.model.name))
        self.photos = await self._keep_references()
        request = Request(style=options.style and self.studio.styles.named(options.style))
        opening = Opening(request=request, ratio=as_ratio(options.ratio))
        await self._write(await self._begin(opening, options.text, may_talk=False))
        if options.yes or await self._is_approved():
            assert self.latest
            await self._paint(self.latest[1])

    async def _keep_references(self) -> tuple[int, ...]:
        ids, at_fault = [], "--reference"
        try:
            self.studio.image_models[self.model.name].require_references(len(self.options.reference))
            for path in self.options.reference:
                at_fault, part = f"--reference {path}", Part(await self.own.new_id(), attachment=Attachment.PHOTO)
                with path.open("rb") as file:
                    attachments.check(self.studio, part, heavy.size_of(file))
                    async with attachments.as_reference(self.studio, file) as data:
                        await self.own.store.pictures.add(Picture(part.id, runs.OWNER, data))
                ids.append(part.id)
        except Refused as refused:
            raise SetupError(f"{at_fault}: {_REASONS[refused.reason].format(**refused.figures)}.") from None
        except OSError as error:
            raise SetupError(f"{at_fault}: it cannot be read: {error.strerror}.") from None
        return tuple(ids)

    async def _is_approved(self) -> bool:
        while True:
            assert self.latest
            cost = advice.cost_in_words(buying.listed_dollars(self.studio, self.latest[1]))
            if not console.is_attended():
                advised = f"To paint it, add --yes. The cost is {cost}."
                raise SetupError(f"No picture was bought, since there is no terminal to ask. {advised}")
            await self.studio.tasks.finished()
            words = console.ask(
                f"Paint it? The cost is {cost}. Type y to paint, say what to change, or press Enter to leave."
            )
            typed = plain(unicodedata.normalize("NFKC", words))
            if typed == "y" or (typed == "yes" and not self.was_asked):
                return True
            if not words or (typed in ("n", "no") and not self.was_asked) or says_quit(words):
                console.show("No picture was bought.")
                return False
            try:
                await self._refine(words)
            except (Fault, Refused, Spent) as trouble:
                console.show(f"{_in_words(trouble, self.settings)} The prompt is as it was.", "red")

    async def _refine(self, words: str) -> None:
        store, seat = self.own.store, self.own.seat
        attachments.check_length(words)
        match conversation.next_step(await conversation.state_of(store, seat), Message(text=words)):
            case Begin(opening):
                await self._write(await self._begin(opening, words, may_talk=True))
            case Join(turn_id):
                await self._write(await store.turns.join(turn_id, seat, Part(await self.own.new_id(), words), None))
            case _:
                console.show("Good. Only y buys the picture.")

    async def _begin(self, opening: Opening, words: str, *, may_talk: bool) -> Turn | None:
        turn_id, self.habit = await self.own.new_id(), language.of_person(words, self.habit, self.own_language)
        turn = Turn(
            id=turn_id,
            **vars(self.own.seat),
            opening=replace(opening, request=opening.request.then(Request(photos=self.photos))),
            name="",
            language=self.habit,
            parts=(Part(turn_id, words),),
            may_talk=may_talk,
        )
        return await self.own.store.turns.begin(turn, None)

    async def _write(self, turn: Turn | None) -> None:
        assert turn  # only a replay gives none
        job = StudioJob(self.studio, turn)
        try:
            with console.streaming() as preview:
                if self.latest:  # only now is its intent known to be of use, and an earlier turn may have stored it
                    earlier = await self.studio.draft(runs.OWNER, self.latest[1].id)
                    if writing.wants_an_intent(earlier):
                        await writing.rewrite_intent(self.latest[0], earlier)
                result = await writing.write(job, _WORDING, preview)
        except (Fault, Spent) as trouble:
            is_joinable = isinstance(trouble, Fault) and spares_the_words(trouble)
            await job.store.turns.end(job.turn, TurnState.FAILED, joinable=is_joinable)
            raise
        self.was_asked = isinstance(result, Talk) and any(mark in result.answer.say for mark in "?？؟")
        if not self.options.yes:
            console.drop_what_was_typed_ahead()  # or a y could buy a prompt that nobody has seen
        if isinstance(result, Draft):
            if not self.latest and (ratio := turn.opening.ratio) and result.request.ratio != ratio:  # the flag wins
                result = await drafting.reshape(self.studio, result, await self.own.new_id(), self.own.seat, ratio)
            self.latest = job, result
            await self._show(job, result)
        elif isinstance(result, Talk):
            console.show(result.answer.say or "That is offered only in a chat with the bot.")
        await job.store.turns.end(job.turn, TurnState.DONE)

    async def _show(self, job: StudioJob, draft: Draft) -> None:
        request = draft.request
        console.show("\n\n".join(filter(None, [draft.say, draft.prompt])))
        if writing.wants_a_translation(draft) and not self.options.yes:
            with console.waiting("Translating…"):
                translation = await writing.translate(job, draft)
            console.show(f"\n{translation or 'The translation failed; the prompt is not affected.'}")
        if request.lettering:
            console.show("\nLettering: " + " · ".join(request.lettering.words))
        photos = [f"references: {len(request.photos)}"] if request.photos else []
        console.show("\n" + " · ".join([self.studio.styles[request.style].name, request.ratio, *photos]), "dim")

    async def _paint(self, draft: Draft) -> None:
        saving.require_a_place(self.options.output)  # again, since refining takes time
        [render] = await buying.approve(self.studio, buying.Approval(await self.own.new_id(), self.own.seat), draft)
        with console.waiting("Painting…"):
            render = await self._outcome_of(render)
        if render.progress.link:
            console.show("The picture's link did not answer for a minute. The next inkbot draw tries it again.")
            raise SystemExit(1)  # the run gives the address as it ends
        if render.state != RenderState.STORED:
            await self.own.settle(render)
            cost = "It cost nothing." if render.state == RenderState.FAILED else "It may have been billed."
            if render.outcome.billed:
                billed = await self.own.store.charges.for_render(render.id)
                cost = f"The host billed that: {advice.cost_in_words(billed)}."
            raise SetupError(f"{advice.on_a_fault(self.model, fault_of(render))} {cost}")
        try:
            path = await saving.save(self.own.store, render, self.options.output, self.settings.fonts_dir)
        except OSError as error:
            console.show(f"The picture is painted, but could not be written: {error.strerror}.")
            raise SystemExit(1) from None  # the run says how to get it as it ends
        await self.own.settle(render)
        dollars = await self.own.store.charges.for_render(render.id)
        console.show(f"Saved {path}. The cost was {advice.cost_in_words(dollars)}.", "dim")
        report = {"path": str(path), "prompt": draft.prompt, "dollars": dollars}
        console.give(json.dumps(report) if self.options.json else str(path))

    async def _outcome_of(self, bought: Render) -> Render:
        store = self.own.store
        async with clients.painters(self.settings.all_image_models, store) as painters:
            painter = painters[bought.order.queue]
            painting = asyncio.create_task(painter.take(bought.id, self.settings.daily_budget))
            await _outlasting_one_ctrl_c(painting, partial(store.ledger.get, runs.OWNER, bought.id))
            gives_up_at = time.monotonic() + LINK_SECONDS
            while True:
                render = await store.ledger.get(runs.OWNER, bought.id) or bought
                if not render.progress.link or time.monotonic() > gives_up_at:
                    return render
                await asyncio.sleep(LINK_WAIT_SECONDS)
                await painter.try_link(render, render.progress.link)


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


def _in_words(trouble: Fault | Refused | Spent, settings: StudioSettings) -> str:
    match trouble:
        case Fault():
            return advice.on_a_fault(settings, trouble)
        case Spent():
            return f"DAILY_BUDGET: too little of ${settings.daily_budget:g} is left until midnight UTC."
        case Refused():
            words = _REASONS[trouble.reason].format(letters=trouble.letters, **trouble.figures)
            return f"{words[0].upper()}{words[1:]}."
