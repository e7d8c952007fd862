"""What `draw` and `illustrate` share: their flags, a studio of their own, and the steps from words to a picture."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from bot import advice, clients
from bot.image_settings import ImageSettings
from bot.settings import SetupError, StudioSettings
from bot.terminal import owning, runs, troubles
from bot.terminal.runs import Run
from prompts.styles import STYLE_LENGTH, Styles
from providers import heavy
from storage.chats import Chat
from storage.pictures import Picture
from storage.records import Attachment, Opening, Part, Request, Turn
from storage.renders import Render
from studio import attachments
from studio.concurrency import Tasks
from studio.core import Owner, Studio
from studio.jobs import StudioJob
from studio.painting import Painter
from studio.queues import LINK_WAIT_SECONDS
from studio.ratios import RATIOS, as_ratio
from studio.refusals import Refused

PATIENCE_SECONDS = 60  # with a link. Then the person is given the address, where a chat would try for an hour
STOP_SECONDS = 20  # after Ctrl-C, for what is already sent


@dataclass(frozen=True)
class Flags:
    style: str
    ratio: str
    model: str
    reference: Sequence[Path]
    yes: bool
    json: bool

    def check(self) -> None:
        """All that needs no settings."""
        if self.ratio and as_ratio(self.ratio) not in RATIOS:
            raise SetupError(f"--ratio {self.ratio}: it must be one of {', '.join(RATIOS)}.")
        if len(self.style) > STYLE_LENGTH:
            raise SetupError(f"--style: it is over the limit of {STYLE_LENGTH:,} characters.")
        for path in self.reference:
            if not path.is_file():
                raise SetupError(f"--reference {path}: it is not a plain file.")


@dataclass
class Sitting:
    settings: StudioSettings
    model: ImageSettings
    studio: Studio
    run: Run

    async def opening_for(self, flags: Flags) -> Opening:
        """Of a first draft. It keeps the references."""
        try:
            self.studio.image_models[self.model.name].require_references(len(flags.reference))
        except Refused as refused:
            raise SetupError(f"--reference: {troubles.why_it_is_refused(refused)}.") from None
        photos = tuple([await self.keep_photo("--reference", path) for path in flags.reference])
        style = flags.style and self.studio.styles.named(flags.style)
        return Opening(request=Request(style=style, photos=photos), ratio=as_ratio(flags.ratio))

    async def keep_photo(self, flag: str, path: Path) -> int:
        part = Part(await self.run.new_id(), attachment=Attachment.PHOTO)
        try:
            with path.open("rb") as file:
                attachments.check(self.studio, part, heavy.size_of(file))
                async with attachments.as_reference(self.studio, file) as data:
                    await self.run.store.pictures.add(Picture(part.id, runs.OWNER, data))
        except Refused as refused:
            raise SetupError(f"{flag} {path}: {troubles.why_it_is_refused(refused)}.") from None
        except OSError as error:
            raise SetupError(f"{flag} {path}: it cannot be read: {error.strerror}.") from None
        return part.id

    async def begin(self, opening: Opening, words: str, language: str, *, may_talk: bool = False) -> StudioJob:
        turn_id = await self.run.new_id()
        turn = Turn(
            id=turn_id,
            **vars(self.run.seat),
            opening=opening,
            name="",
            language=language,
            parts=(Part(turn_id, words),),
            may_talk=may_talk,
        )
        begun = await self.run.store.turns.begin(turn, None)
        assert begun  # only a replay gives none
        return StudioJob(self.studio, begun)

    async def outcome_of(self, bought: Render, painter: Painter) -> Render:
        """Of one that the painter has taken. If it still has its link, that has not answered."""
        gives_up_at = time.monotonic() + PATIENCE_SECONDS
        while True:
            render = await self.run.store.renders.get(runs.OWNER, bought.id) or bought
            if not render.progress.link or time.monotonic() > gives_up_at:
                return render
            await asyncio.sleep(LINK_WAIT_SECONDS)
            await painter.try_link(render, render.progress.link)


@asynccontextmanager
async def sitting(settings: StudioSettings, flags: Flags, posts: Collection[str] = ()) -> AsyncIterator[Sitting]:
    """`posts` are as for `own_run`."""
    logging.getLogger("studio").setLevel(logging.ERROR)  # what it would warn of is said here in better words
    styles, tasks, model = Styles(settings.styles_dir), Tasks(), advice.chosen_model(settings, flags.model)
    async with (
        owning.own_run(settings, posts) as run,
        clients.studio(settings, run.store, styles, Owner(), tasks) as studio,
    ):
        run.store.chats.assume(Chat(runs.OWNER, model=model.name))
        try:
            yield Sitting(settings, model, studio, run)
        finally:
            await tasks.finished()  # the last charges
