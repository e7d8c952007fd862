"""Works out what a turn's draft takes from its opening, its parent and the chat's defaults."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from handlers.context.app import App
from handlers.context.job import Job, Request
from handlers.context.notice import Gone
from handlers.conversation import articles, talk
from handlers.conversation.purposes import ForPrompt
from handlers.renders.abilities import require_edits, require_references
from handlers.ui import faces
from handlers.ui.language import english_name
from handlers.ui.ratios import DEFAULT_RATIO, RATIOS
from prompts import messages, writer
from prompts.messages import Messages
from prompts.styles import DEFAULT_STYLE, NO_STYLE
from storage.drafts import Step
from storage.records import PAINTED, Character, Draft, Opening
from storage.store import Store


@dataclass(frozen=True)
class Canvas:
    """What a retouch would work on."""

    shows: str
    picture_ids: list[int]  # the picture first
    waiting_edit: str = ""  # the instruction of a retouch that is not yet painted


@dataclass(frozen=True)
class Brief:
    job: Job
    parent: Draft | None
    style: str
    ratio: str
    picture_ids: list[int]
    retouches: str | None
    is_exact: bool
    line: Sequence[Step] = ()  # from the idea's first draft to the parent
    canvas: Canvas | None = None
    recent: talk.Recent = talk.NOTHING
    left_id: int | None = None
    is_new_idea: bool = False  # by the writer's word, which leaves behind a request that failed
    characters: Sequence[Character] = ()  # those among its references

    @property
    def purpose(self) -> ForPrompt:
        return ForPrompt.of(self.job.opening)

    @property
    def latest(self) -> Request:
        """The request, less what came before a failure."""
        request, failed_parts = self.job.request, self.job.turn.failed_parts
        return Request.of(request.parts[failed_parts:]) if failed_parts else request

    @property
    def failed(self) -> str:
        earlier = Request.of(self.job.request.parts[: self.job.turn.failed_parts])
        return "" if self.is_new_idea else "\n".join(filter(None, [self.purpose.failed, earlier.text]))

    @property
    def request(self) -> str:
        return "\n".join(filter(None, [self.failed, self.latest.text]))

    @property
    def new_photos(self) -> list[int]:
        if self.is_new_idea:
            return [*([] if self.purpose.series else self.purpose.photos), *self.latest.picture_ids]
        return [*self.purpose.photos, *self.job.request.picture_ids]

    @property
    def may_talk(self) -> bool:
        return self.job.turn.may_talk and self.job.opening.kind == ForPrompt.kind and not self.retouches

    @property
    def anchor_id(self) -> int | None:
        return None if self.is_new_idea else self.parent.anchor_id if self.parent else self.purpose.anchor

    @property
    def article_id(self) -> int | None:
        if self.is_new_idea:
            return None
        return self.parent.article_id if self.parent else self.purpose.article

    async def messages(self, *, wants_prompt: bool = False) -> Messages:
        if self.retouches:
            amended = self.canvas.waiting_edit if self.canvas and not self.purpose.retouches else ""
            return messages.write_retouch(self.retouches[: messages.SUMMARY_LENGTH], amended, self.request)
        situation = writer.Situation(
            styles=self.job.app.styles,
            ratios=RATIOS,
            history=[writer.Entry(step.request, step.exchange, step.style) for step in self.line if step.request],
            intent=next((step.intent for step in reversed(self.line) if step.intent), ""),
            style=self.style,
            ratio=self.ratio,
            series="" if self.is_new_idea else self.purpose.series,
            article=await articles.remembered(self.job, self.article_id) if self.parent else "",  # a concept needs none
            characters=[each.name for each in self.characters],
            photos=len(self.picture_ids),
            previous_prompt=self.parent.scene if self.parent else "",
            has_picture=bool(self.canvas),
            waiting_edit=self.canvas.waiting_edit if self.canvas else "",
            exchanges=self.recent.exchanges,
            language=english_name(self.job.language),
            button_labels=faces.translated_labels(),
            failed_request=self.failed,
            request=self.latest.text,
            wants_prompt=wants_prompt or not self.may_talk,
        )
        return writer.write(situation)

    def draft(self, prompt: str) -> Draft:
        job, parent = self.job, self.parent
        return Draft(
            id=job.turn.id,
            **vars(job.seat),
            turn_id=job.turn.id,
            parent_id=parent.id if parent else None,
            root_id=parent.root_id if parent else job.turn.id,
            left_id=self.left_id,
            depth=(parent.depth if parent else 0) + bool(self.request),
            request=self.request,
            exchange=self.recent.answered if self.request else None,
            heard=job.request.heard or None,
            prompt=prompt,
            style=self.style,
            ratio=self.ratio,
            language=job.language,
            exact=self.is_exact,
            picture_ids=self.picture_ids,
            retouches=self.retouches,
            characters=[each.name for each in self.characters],
            anchor_id=self.anchor_id,
            article_id=self.article_id,
            page_id=parent.page_id if parent else None,
        )

    def opening_with_photos(self) -> Opening:
        """For the words that are still to come."""
        return ForPrompt(photos=self.new_photos, failed=self.failed).added_to(self.job.opening)


async def brief_for(job: Job) -> Brief:
    opening, purpose = job.opening, ForPrompt.of(job.opening)
    brief = await brief_from(job, opening.parent_id, purpose.picture)
    brief = replace(brief, recent=await talk.recent(job, brief.parent))
    if purpose.retouches:
        require_edits(job.app)
        return replace(brief, retouches=purpose.retouches, picture_ids=within_limit(job.app, brief.new_photos))
    if purpose.refines and brief.canvas and brief.canvas.waiting_edit:
        return as_retouch(brief, brief.canvas)
    return replace(brief, canvas=None) if purpose.refines or not brief.request else brief


async def brief_from(job: Job, parent_id: int | None, picture_id: int | None = None) -> Brief:
    """For a whole prompt that goes on from that draft."""
    opening, purpose, parent = job.opening, ForPrompt.of(job.opening), None
    if parent_id and not (parent := await job.store.drafts.get(job.seat.chat_id, parent_id)):
        raise Gone
    line = await job.store.drafts.line(parent.id) if parent else []
    inherited = [] if purpose.retouches else photos_to_keep(job.app, line)
    return Brief(
        job=job,
        parent=parent,
        style=NO_STYLE if purpose.exact else opening.style or (parent or job.chat).style or DEFAULT_STYLE,
        ratio=opening.ratio or (parent or job.chat).ratio or DEFAULT_RATIO,
        picture_ids=within_limit(job.app, [*inherited, *purpose.photos, *job.request.picture_ids]),
        retouches=None,
        is_exact=purpose.exact,
        line=line,
        canvas=await _canvas_of(job.store, parent, picture_id) if parent and job.app.rules.can.edits else None,
    )


def as_retouch(brief: Brief, canvas: Canvas) -> Brief:
    picture_ids = within_limit(brief.job.app, [*canvas.picture_ids, *brief.new_photos])
    return replace(brief, retouches=canvas.shows, picture_ids=picture_ids)


def photos_behind(line: Sequence[Step]) -> list[int]:
    """The references of the last whole prompt and those that came since, less the pictures that were retouched."""
    photos: list[int] = []
    for step in line:
        photos = [*photos, *step.picture_ids[1:]] if step.is_retouch else step.picture_ids
    return list(dict.fromkeys(photos))


def photos_to_keep(app: App, line: Sequence[Step]) -> list[int]:
    """The host may have changed since, to one that takes fewer."""
    return photos_behind(line)[: app.rules.can.references]


def within_limit(app: App, picture_ids: Sequence[int]) -> list[int]:
    distinct = list(dict.fromkeys(picture_ids))
    require_references(app, len(distinct))
    return distinct


async def _canvas_of(store: Store, draft: Draft, picture_id: int | None) -> Canvas | None:
    """The picture that was replied to, else the draft's latest, else the one that the draft itself would retouch."""
    painted = [render.id for render in await store.ledger.of_draft(draft.id) if render.state in PAINTED]
    if not (painted := painted or ([draft.enlarges] if draft.enlarges else [])):
        return Canvas(draft.retouches, draft.picture_ids, draft.prompt) if draft.retouches else None
    picture_ids = [picture_id if picture_id and picture_id in painted else painted[-1]]
    return Canvas(draft.scene, picture_ids) if await store.pictures.are_kept(picture_ids) else None
