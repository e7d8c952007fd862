"""A set as it stands: which picture each page has, what is left to paint, and the anchor that its pictures match.

A page keeps its id through revisions, so whatever was bought for it is found from any version of the plan.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from providers.faults import Cause
from storage.records import Draft, Page, Plan, Prompt
from storage.renders import PAINTED, UNDER_WAY, Render, SetPage
from storage.sets import Edition
from storage.store import Store
from studio import characters
from studio.core import Studio
from studio.refusals import Reason, Refused

REMEMBERED = 10  # plans whose pages can be asked back


@dataclass(frozen=True)
class PageNow:
    number: int
    page: Page
    tries: Sequence[Render]  # what was bought for it as a page in this shape, oldest first
    picture: Render | None
    to_crop: Render | None  # its picture in another shape, while it has none in this one
    drawn: Draft | None  # that either was painted from
    is_cropped: bool
    model: str  # that would paint it now

    @property
    def prompt(self) -> str:
        """With what a redo has changed."""
        return self.drawn.scene if self.drawn else self.page.prompt

    @property
    def is_on_its_way(self) -> bool:
        return not self.picture and any(each.state in UNDER_WAY for each in self.tries)

    @property
    def refusal(self) -> Render | None:
        last = self.tries[-1] if self.tries and not self.picture else None
        return last if last and is_refused(last) and last.order.queue == self.model else None


@dataclass(frozen=True)
class SetNow:
    """One version of a set's plan, with its pictures."""

    draft: Draft
    pages: Sequence[PageNow]
    editions: Sequence[Edition]  # that stand, the one in force last
    undone: Sequence[Edition]

    @property
    def plan(self) -> Plan:
        return plan_of(self.draft)

    @property
    def is_in_force(self) -> bool:
        return bool(self.editions) and self.editions[-1].plan_id == self.draft.id

    @property
    def painted(self) -> list[PageNow]:
        return [each for each in self.pages if each.picture]

    @property
    def missing(self) -> list[PageNow]:
        return [each for each in self.pages if not each.picture and not each.is_on_its_way]

    @property
    def to_paint(self) -> list[PageNow]:
        """Not one that the host has refused, since the same words would only be refused again."""
        return [each for each in self.missing if not each.refusal and each is self.page(each.page.id)]

    @property
    def tries(self) -> list[Render]:
        return sorted({each.id: each for page in self.pages for each in page.tries}.values(), key=lambda each: each.id)

    def page(self, page_id: int | None) -> PageNow | None:
        return next((each for each in self.pages if each.page.id == page_id), None)


def plan_of(draft: Draft) -> Plan:
    if not isinstance(draft.subject, Plan):
        raise Refused(Reason.GONE)
    return draft.subject


def is_refused(render: Render) -> bool:
    return render.state not in PAINTED and render.outcome.cause in (Cause.MODERATION, Cause.DECLINED)


async def version(store: Store, draft: Draft) -> SetNow:
    plan, ratio = plan_of(draft), draft.request.ratio
    stack = await store.sets.editions(plan.set_id)
    editions = [each for each in stack if not each.undone_by]
    drafts, renders = await store.sets.painted_for([page.id for page in plan.pages])

    def tries_at(page: Page, shape: str) -> list[Render]:
        bought = ((each, drafts[each.draft_id].request) for each in renders if isinstance(each.kind, SetPage))
        return [each for each, request in bought if (request.page_id, request.ratio) == (page.id, shape)]

    def picture_of(page: Page, shape: str) -> Render | None:
        chosen = next((each.pictures.get(page.id) for each in reversed(editions) if each.ratio == shape), None)
        tries = tries_at(page, shape)
        return next(
            (each for each in renders[::-1] if each.state in PAINTED and (each.id == chosen or each in tries)), None
        )

    def now(number: int, page: Page) -> PageNow:
        picture, in_use = picture_of(page, ratio), picture_of(page, editions[-1].ratio) if editions else None
        if picture and in_use and in_use.id > picture.id and not isinstance(in_use.kind, SetPage):
            picture = None  # it has been redone since, in another shape
        shown = picture or next(filter(None, (picture_of(page, each.ratio) for each in reversed(editions))), None)
        drawn = drafts[shown.draft_id] if shown else None
        has_its_own_shape = drawn and drawn.request.ratio != drafts[drawn.root_id].request.ratio
        is_cropped = drawn and drawn.request.ratio != ratio and not has_its_own_shape
        tries, to_crop = tries_at(page, ratio), None if picture else shown
        return PageNow(number, page, tries, picture, to_crop, drawn, bool(is_cropped), draft.request.model)

    pages = [now(number, page) for number, page in plan.by_number.items()]
    return SetNow(draft, pages, editions, stack[len(editions) :])


async def present(studio: Studio, draft: Draft) -> SetNow:
    """The set that this plan is a version of, as it is now."""
    return await version(studio.store, await studio.store.sets.present_plan(plan_of(draft).set_id) or draft)


async def set_aside(studio: Studio, now: SetNow) -> list[PageNow]:
    """Pages that are painted in its style, and that this version has dropped or replaced. The latest come first."""
    found: dict[int, PageNow] = {}
    for plan_id in list(dict.fromkeys(each.plan_id for each in (*now.editions[::-1], *now.undone)))[:REMEMBERED]:
        if (draft := await studio.draft(now.draft.chat_id, plan_id)).request.style == now.draft.request.style:
            pages = (await version(studio.store, draft)).painted
            found |= {each.page.id: each for each in pages if not now.page(each.page.id)}
    return list(found.values())


async def with_the_page(store: Store, draft: Draft) -> tuple[SetNow, PageNow] | None:
    """For a picture's draft. None if it is no page, or its set has dropped it."""
    plan = await store.sets.plan_with(page_id) if (page_id := draft.request.page_id) else None
    now = await version(store, plan) if plan else None
    return (now, page) if now and (page := now.page(page_id)) else None


def page_drafts(now: SetNow, pages: Sequence[PageNow], anchor_id: int) -> list[Draft]:
    """Each is an idea of its own, so that it can be refined and retouched like any other."""
    draft, names = now.draft, now.draft.request.characters
    named = {each.number: characters.named_in(f"{each.page.caption}\n{each.prompt}", names) for each in now.pages}
    on_any = set(names).difference(*named.values())  # since no page names them

    def draft_of(each: PageNow) -> Draft:
        request = characters.only_with(draft.request.without_words, named[each.number] | on_any)
        request = replace(request, lettering=each.drawn.request.lettering if each.drawn else None)
        return Draft(
            id=(key := draft.id + each.number),
            **vars(draft.seat),
            turn_id=key,
            parent_id=None,
            root_id=key,
            depth=1,
            # With the article, each page would pass for its cover.
            request=replace(
                request, text=each.page.caption, anchor_id=anchor_id, page_id=each.page.id, article_id=None
            ),
            subject=Prompt(),
            prompt=each.prompt,
            language=draft.language,
        )

    return list(map(draft_of, pages))


async def anchor_for_pages(studio: Studio, now: SetNow) -> int | None:
    """The set's first in this style, even if that page was dropped. None if the next page is to be the first."""
    store, draft = studio.store, now.draft
    plan_ids = [each.id for each in await store.drafts.line(draft.id)] + [each.plan_id for each in now.editions]
    first = await store.sets.first_anchor(plan_ids, draft.request.style) or await _cover_to_match(studio, draft)
    pictures = [each.picture.id for each in now.pages if each.picture]
    for anchor_id in [await _in_place_of(store, draft.chat_id, first), *pictures] if first else pictures:
        if await store.pictures.are_kept([anchor_id]):
            return anchor_id
    return None


async def anchor_of(studio: Studio, draft: Draft) -> int | None:
    """The picture that a prompt is to match, if the image model can be shown it."""
    anchor_id = draft.request.anchor_id
    if not anchor_id or not isinstance(draft.subject, Prompt) or not has_room_for_an_anchor(studio, draft):
        return None
    anchor_id = await _in_place_of(studio.store, draft.chat_id, anchor_id) if draft.request.page_id else anchor_id
    return anchor_id if await studio.store.pictures.are_kept([anchor_id]) else None


def has_room_for_an_anchor(studio: Studio, draft: Draft) -> bool:
    can = studio.rules_of(draft.request).can
    return can.edits and len(draft.references) < can.references


async def can_match(studio: Studio, draft: Draft) -> bool:
    """False if its pictures are meant to match another, and can share only its words."""
    if isinstance(draft.subject, Plan):
        return has_room_for_an_anchor(studio, draft)
    if not draft.request.anchor_id or not isinstance(draft.subject, Prompt) or await anchor_of(studio, draft):
        return True
    anchor = await studio.store.renders.get(draft.chat_id, draft.request.anchor_id)
    return bool(anchor and anchor.state not in PAINTED)  # so this is the first page, and has nothing to match


async def draft_behind(store: Store, chat_id: int, picture_id: int | None) -> Draft | None:
    painted = await store.renders.get(chat_id, picture_id) if picture_id else None
    return await store.drafts.get(chat_id, painted.draft_id) if painted else None


async def _cover_to_match(studio: Studio, draft: Draft) -> int | None:
    """One in another style would pull the pages back to that."""
    cover = await draft_behind(studio.store, draft.chat_id, draft.request.anchor_id)
    return draft.request.anchor_id if cover and cover.request.style == draft.request.style else None


async def _in_place_of(store: Store, chat_id: int, picture_id: int) -> int:
    """The picture that has since taken the place of this one on its page. Any other stays itself."""
    draft = await draft_behind(store, chat_id, picture_id)
    found = await with_the_page(store, draft) if draft else None
    return found[1].picture.id if found and found[1].picture else picture_id
