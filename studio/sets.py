"""Sets: plans their pages, and finds the anchor, which is a picture that others are painted to match."""

from dataclasses import replace

from prompts import messages, structures
from prompts.messages import SUMMARY_LENGTH, Messages
from prompts.tags import without_control_tags
from storage.records import Draft, Page, Plan, Prompt, Request
from studio import drafting
from studio.core import Studio
from studio.drafting import NextDraft
from studio.jobs import StudioJob
from studio.refusals import Reason, Refused
from studio.words import clip

EXCERPT_LENGTH = 300  # of the text, in the history


async def plan(job: StudioJob, article: Request) -> Draft:
    """Stores the plan, and closes the turn. It is a draft like any other, so it has a style, a shape and Undo."""
    coming = await (await drafting.going_on_from(job, None)).with_characters()
    reply = await job.structure(structures.Plan, await _messages(coming, article.text, "\n".join(article.wishes)))
    request = replace(coming.request, text=clip(article.text, EXCERPT_LENGTH), wishes=article.wishes)
    await job.close(draft := _written(replace(coming, request=request), reply, article.text))
    return draft


async def revise(coming: NextDraft, earlier: Plan) -> Draft | None:
    """None if the words turn out to be about something else."""
    coming, job, words = await coming.with_characters(), coming.job, coming.request.text
    call = await _messages(coming, earlier.text, words, earlier)
    reply = (await job.structure(structures.Replan, call)).root if words else await job.structure(structures.Plan, call)
    return _written(coming, reply, earlier.text) if isinstance(reply, structures.Plan) else None


def plan_of(draft: Draft) -> Plan:
    if not isinstance(draft.subject, Plan):
        raise Refused(Reason.GONE)
    return draft.subject


def page_draft(draft: Draft, number: int, page: Page, anchor_id: int) -> Draft:
    """An idea of its own, so that it can be refined and retouched like any other."""
    page_id = draft.id + number
    request = replace(draft.request, text=page.caption, exchange=None, anchor_id=anchor_id, page_id=page_id)
    return Draft(
        id=page_id,
        **vars(draft.seat),
        turn_id=page_id,
        parent_id=None,
        root_id=page_id,
        depth=1,
        request=replace(request, article_id=None),  # or each page would pass for the article's cover
        subject=Prompt(),
        prompt=page.prompt,
        language=draft.language,
    )


async def anchor_of(studio: Studio, draft: Draft) -> int | None:
    """The picture that the draft is to match, if the image model can be shown it."""
    anchor_id = draft.request.anchor_id
    if not anchor_id or not isinstance(draft.subject, Prompt | Plan) or not has_room_for_an_anchor(studio, draft):
        return None
    anchor_id = await studio.store.ledger.in_place_of(anchor_id) if draft.request.page_id else anchor_id
    return anchor_id if await studio.store.pictures.are_kept([anchor_id]) else None


def has_room_for_an_anchor(studio: Studio, draft: Draft) -> bool:
    return studio.rules.can.edits and len(draft.references) < studio.rules.can.references


async def can_match(studio: Studio, draft: Draft) -> bool:
    """False if its pictures are meant to match another, and can share only its words."""
    if draft.request.anchor_id and isinstance(draft.subject, Prompt | Plan):
        return bool(await anchor_of(studio, draft))
    return not isinstance(draft.subject, Plan) or has_room_for_an_anchor(studio, draft)


async def _messages(coming: NextDraft, text: str, words: str, earlier: Plan | None = None) -> Messages:
    job, request, chat_id = coming.job, coming.request, coming.job.seat.chat_id
    painted = await job.store.ledger.get(chat_id, request.anchor_id) if request.anchor_id else None
    cover = await job.store.drafts.get(chat_id, painted.draft_id) if painted else None
    wishes = [*request.wishes, *[each.text for each in coming.line if each.text][1:]]
    return messages.call(
        "planner",
        text=text,
        language=job.language_name,
        style=job.studio.styles[request.style].description,
        cover=cover.scene[:SUMMARY_LENGTH] if cover else "",
        references=", ".join(coming.names.get(each, "a photo") for each in request.photos),
        plan=structures.Plan.model_validate(earlier, from_attributes=True).model_dump_json() if earlier else "",
        earlier_wishes=messages.numbered(wishes)[-SUMMARY_LENGTH:],
        new_request=words,
    )


def _written(coming: NextDraft, reply: structures.Plan, text: str) -> Draft:
    # JSON can spell a tag so that the reply did not show it.
    pages = tuple(Page(each.caption, without_control_tags(each.prompt) or "…", each.after) for each in reply.pages)
    prompts = "\n\n".join(f"{number}. {page.prompt}" for number, page in enumerate(pages, 1))
    return coming.written(prompts, Plan(reply.title, pages, text))
