"""Finds what each post still lacks, and has the chat model plan it, or change a plan. It buys no picture."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from bot.settings import SetupError
from bot.terminal import runs
from bot.terminal.blog import posts, sites
from bot.terminal.blog.options import Options
from bot.terminal.blog.posts import Post
from bot.terminal.blog.work import COVER, OWN_NAME, Record, Report, Work
from bot.terminal.sitting import Sitting
from bot.terminal.troubles import WORDING
from prompts.tags import Tagged
from providers import front_matter
from providers.faults import Cause, Fault, Service
from providers.posts import quotes
from storage.records import Draft, Opening, Plan, Prompt, Request, TurnState
from studio import attachments, drafting, language, lettering, planning, sets, writing
from studio.articles import Concepts, Material, suggest_covers
from studio.jobs import StudioJob
from studio.talk import Talk
from studio.words import as_file_name

_IN_ITS_LANGUAGE = "Write the title and the captions in the language of the text."


@dataclass
class Planner:
    sitting: Sitting
    options: Options
    opening: Opening

    def __post_init__(self) -> None:
        self._studio, self._store = self.sitting.studio, self.sitting.run.store
        self._reading = asyncio.Lock()  # each thread that reads would load its own tables of encodings

    @classmethod
    async def of(cls, sitting: Sitting, options: Options) -> Self:
        opening, chats = await sitting.opening_for(options), sitting.run.store.chats
        if options.look:
            can = sitting.model.abilities
            if not can.edits or len(options.reference) >= can.references:
                raise SetupError("--look: this image model cannot be shown a look, or has no room for one.")
            chats.assume(replace(chats[runs.OWNER], look_id=await sitting.keep_photo("--look", options.look)))
        return cls(sitting, options, replace(opening, aside=True))  # so that no post's drafts follow another's

    async def take_up(self, report: Report, path: Path) -> None:
        """Gives the report its work, unless the post is finished."""
        async with self._reading:
            post = await posts.read(path)
        if post.path.name.startswith("_index.") and not post.body.strip():
            report.tell("It is a list of posts, with no text of its own.", "dim")
            return
        work = await self._work_on(post)
        if not post.is_markdown and (post.folder / "index.md").is_file() and not self.options.again:
            report.tell(f"It is finished, in {post.folder.name}.", "dim")
            return
        needs_a_plan = not work.plan and (self.options.again or not await self._has_its_pictures(post))
        needs_a_cover = await self._needs_a_cover(work, report)
        if not needs_a_plan and not needs_a_cover and await self._is_finished(work):
            report.tell("It is finished. --again would add more pictures.", "dim")
            return
        self._find_room(work)
        if needs_a_plan or needs_a_cover:
            attachments.check_length(post.text)
            if not post.body.strip():
                raise SetupError("It is empty, but for its front matter.")
        if needs_a_cover:
            await self._suggest_a_cover(work)
        if needs_a_plan:
            await self._plan(work)
        if work.plan:
            work.plan = await self._with_the_chosen_model(work.plan)
        if work.cover and await work.lacks_its_cover(self._store):
            work.cover = await self._with_the_chosen_model(work.cover)
        report.work = work

    async def refine(self, work: Work, words: str) -> str:
        """Gives what the model had to say."""
        if not work.plan:
            return await self.refine_cover(work, words)
        before, (revised, said) = work.plan, await self._changed(work.plan, words)
        placed = {each.id for each in sets.plan_of(before).pages} & work.record.placed.keys()
        if placed - {each.page.id for each in (await sets.version(self._store, revised)).painted}:
            return "Nothing changed, since the pictures that are in the post must stay. Name one that is missing."
        work.plan, style = revised, revised.request.style
        if work.cover and work.concepts and style != before.request.style:  # or the pages could not match it
            work.cover, _said = await self._changed(work.cover, "", style)
        return said

    async def refine_cover(self, work: Work, words: str) -> str:
        if not work.cover or not await work.lacks_its_cover(self._store):
            return "It has no cover to be painted."
        work.cover, said = await self._changed(work.cover, words)
        return said

    async def pick(self, work: Work, concept: int) -> None:
        assert work.concepts
        style = work.plan.request.style if work.plan else work.concepts.style
        opening = replace(self.opening, request=self.opening.request.then(Request(style=style)))
        job = await self.sitting.begin(opening, work.concepts.concepts[concept].scene, work.concepts.language)
        cover = await self._done(job, await writing.write(job, WORDING))
        if self.options.title:
            title = work.post.title or work.concepts.concepts[concept].title
            words = await lettering.changed(self._studio, job.seat, None, Tagged(title=title))
            cover = await self.variant_of(cover, replace(cover.request, lettering=words))
        work.cover, work.concept = cover, concept

    async def variant_of(self, draft: Draft, request: Request) -> Draft:
        same = drafting.variant(draft, await self.sitting.run.new_id(), draft.seat, request.ratio)
        await self._store.drafts.add_variant(changed := replace(same, request=request.without_words))
        return changed

    async def _work_on(self, post: Post) -> Work:
        options, record, unknown = self.options, await self._record_of(post), sites.Destination(post.folder, "")
        work = Work(post, unknown, record, await self._draft(record.plan_id), await self._draft(record.cover_id))
        if options.again and (not record.is_again or await self._is_finished(work)):
            flags = record.model_dump(include={"images", "url_prefix", "cover_key"})
            work = Work(post, unknown, record := Record(is_again=True, **flags))
        if options.images and (images := str(options.images.resolve())) != record.images:
            record.images, record.url_prefix = images, ""  # which was the address of another folder
        record.url_prefix = options.url_prefix or record.url_prefix
        record.cover_key = options.cover_key or record.cover_key
        return work

    async def _record_of(self, post: Post) -> Record:
        """Not that of a finished post whose place another has taken."""
        record = await Record.of(self._store, post)
        if not (draft := await self._draft(record.plan_id)):
            return record
        plan = sets.plan_of(draft)
        lines = {line for line in plan.text.splitlines() if len(line) > 20} or {plan.text}
        is_the_same = any(line in post.text for line in lines) or any(
            quotes(post.text, each.after) for each in plan.pages
        )
        is_finished = all(each.id in record.placed for each in plan.pages)
        return Record() if is_finished and not is_the_same and not post.pictures else record

    async def _draft(self, draft_id: int | None) -> Draft | None:
        return await self._store.drafts.get(runs.OWNER, draft_id) if draft_id else None

    async def _has_its_pictures(self, post: Post, *, of_the_cover: bool = False) -> bool:
        """Inkbot's, from a terminal or from a chat's zip. An author's own may be numbered too."""
        own = {post.name, as_file_name(post.title).lower()}
        for name in {name for name, number in post.pictures if (number == "cover") == of_the_cover}:
            if {name, name.rstrip("0123456789").removesuffix("-")} & own:
                return True
            if await self._store.facts.get(OWN_NAME.format(name=name)) is not None:
                return True
        return False

    async def _needs_a_cover(self, work: Work, report: Report) -> bool:
        """One that waits to be painted is dropped if the post has since been given one, or if it was refused."""
        if not (self.options.cover or work.cover) or await work.painted_cover(self._store):
            return False
        post, keys = work.post, work.cover_keys
        try:
            is_set = post.is_markdown and front_matter.value_at(post.text, keys) is not None
        except ValueError as error:
            raise SetupError(f"Its front matter cannot be read, so it may have a cover already: {error}") from None
        if is_set or await self._has_its_pictures(post, of_the_cover=True):
            report.tell("It has a cover, which stays.", "dim")
            work.cover = None
            return False
        return not work.cover or any(map(sets.is_refused, await work.tries_at_the_cover(self._store)))

    async def _is_finished(self, work: Work) -> bool:
        placed = work.record.placed
        wanted = [each.page.id for each in await work.pages(self._store)] + ([COVER] if work.cover else [])
        return all(each in placed for each in wanted) and not any(map(work.has_lost_the_file_of, placed))

    def _find_room(self, work: Work) -> None:
        post = work.post
        if post.is_markdown:
            images = Path(work.record.images) if work.record.images else None
            work.destination = sites.destination_for(post, images, work.record.url_prefix)
            posts.require_writable(post.path, post.path.parent, work.destination.folder)
        elif post.folder.exists():
            raise SetupError(f"Its files would go into {post.folder.name}, which is there already. Move that away.")
        else:
            posts.require_writable(post.folder)

    async def _begin_on(self, post: Post) -> StudioJob:
        return await self.sitting.begin(
            self.opening, "", language.of_words(post.body, language.ENGLISH) or language.ENGLISH
        )

    async def _suggest_a_cover(self, work: Work) -> None:
        if self.options.title:  # which may be refused
            await lettering.changed(self._studio, self.sitting.run.seat, None, Tagged(title=work.post.title))
        job = await self._begin_on(work.post)
        concepts = await suggest_covers(job, WORDING, None, Material(work.post.text))
        await self._store.turns.end(job.turn, TurnState.DONE)
        assert isinstance(concepts, Concepts)  # only a turn that may talk gives anything else
        work.concepts = concepts.model_copy(update={"article": "", "style": self.opening.request.style})
        await self.pick(work, 0)

    async def _plan(self, work: Work) -> None:
        job, count = await self._begin_on(work.post), self.options.pages
        wishes = *([f"Make exactly {count} pictures."] if count else []), _IN_ITS_LANGUAGE
        found = Material(work.post.text, wishes=wishes, manuscript=work.post.manuscript)
        draft = await self._done(job, await planning.plan(job, WORDING, found, work.cover))
        pages = (plan := sets.plan_of(draft)).pages
        if count and len(pages) > count:  # nobody pays for more than they asked for
            spread = tuple(pages[each * len(pages) // count] for each in range(count))
            draft = replace(draft, subject=replace(plan, pages=spread), prompt=planning.prompts_of(spread))
            draft = await self.variant_of(draft, draft.request)
        work.plan = draft

    async def _done(self, job: StudioJob, result: object) -> Draft:
        """In the shape that the flag gave, whatever the post's words ask for."""
        await self._store.turns.end(job.turn, TurnState.DONE)
        if not isinstance(result, Draft):
            raise Fault(Service.CHAT, Cause.MALFORMED)
        if (ratio := self.opening.ratio) and result.request.ratio != ratio:
            return await self.variant_of(result, replace(result.request, ratio=ratio))
        return result

    async def _changed(self, draft: Draft, words: str, style: str | None = None) -> tuple[Draft, str]:
        attachments.check_length(words)
        opening = Opening(parent_id=draft.id, style=style, aside=True)
        job = await self.sitting.begin(opening, words, draft.language, may_talk=bool(words))
        result = await writing.write(job, WORDING)
        await self._store.turns.end(job.turn, TurnState.DONE)
        if (
            isinstance(result, Draft)
            and isinstance(result.subject, Plan | Prompt)
            and result.subject.kind == draft.subject.kind
        ):
            return result, result.say or ""
        return draft, (isinstance(result, Talk) and result.answer.say) or WORDING.nothing_changed

    async def _with_the_chosen_model(self, draft: Draft) -> Draft:
        """For work that an earlier run began."""
        if self.options.model and draft.request.model != self.options.model:
            rules = self._studio.image_models[self.options.model]
            return await drafting.with_model(self._studio, draft, await self.sitting.run.new_id(), draft.seat, rules)
        self._studio.require_its_model(draft.request)
        return draft
