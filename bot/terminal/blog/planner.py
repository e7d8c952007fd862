"""Has the chat model plan what a post lacks, or change a plan. It buys no picture."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from bot.settings import SetupError
from bot.terminal import runs
from bot.terminal.blog.options import Options
from bot.terminal.blog.posts import Post
from bot.terminal.blog.survey import Survey
from bot.terminal.blog.work import Report, Work
from bot.terminal.sitting import Sitting
from bot.terminal.troubles import WORDING
from prompts.tags import Tagged
from providers.faults import Cause, Fault, Service
from storage.records import Draft, Opening, Plan, Prompt, Request, TurnState
from studio import attachments, drafting, language, lettering, planning, sets, writing
from studio.articles import Concepts, Material, suggest_covers
from studio.jobs import StudioJob
from studio.talk import Talk

_IN_ITS_LANGUAGE = "Write the title and the captions in the language of the text."


@dataclass
class Planner:
    sitting: Sitting
    options: Options
    opening: Opening

    def __post_init__(self) -> None:
        self._studio, self._store = self.sitting.studio, self.sitting.run.store
        self._survey = Survey(self._store, self.options)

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
        if not (needs := await self._survey.needs_of(path, report)):
            return
        work = needs.work
        if needs.cover:
            await self._suggest_a_cover(work)
        if needs.plan:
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
        work.plan = await self._done(job, await planning.plan(job, WORDING, found, work.cover))

    async def _done(self, job: StudioJob, result: object) -> Draft:
        """Held to the shape and the count that the flags gave, in its own place, so that no undo gets past them."""
        await self._store.turns.end(job.turn, TurnState.DONE)
        if not isinstance(result, Draft):
            raise Fault(Service.CHAT, Cause.MALFORMED)
        draft = replace(result, request=replace(result.request, ratio=self.opening.ratio or result.request.ratio))
        if isinstance(plan := draft.subject, Plan) and (count := self.options.pages) and len(plan.pages) > count:
            spread = tuple(plan.pages[each * len(plan.pages) // count] for each in range(count))
            draft = replace(draft, subject=replace(plan, pages=spread), prompt=planning.prompts_of(spread))
        if draft != result:
            await self._store.drafts.put(draft)
        return draft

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
