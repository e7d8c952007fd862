"""Sets: plans their pages, and finds the anchor, which is a picture that others are painted to match."""

from dataclasses import replace

from prompts import messages, structures, writer
from prompts.messages import SUMMARY_LENGTH, Messages
from prompts.structures import Remarks
from prompts.tags import without_control_tags
from storage.records import Draft, Page, Plan, Prompt, Request
from studio import characters, drafting, versions
from studio.articles import Material
from studio.core import Studio
from studio.drafting import NextDraft
from studio.following import Wording, as_tags, followable, remark_on
from studio.jobs import StudioJob
from studio.refusals import Reason, Refused
from studio.words import clip

EXCERPT_LENGTH = 300  # of the text, in the history


async def plan(job: StudioJob, wording: Wording, found: Material) -> Draft | Remarks:
    """Stores the plan, and closes the turn. It is a draft like any other, so it has a style, a shape and Undo."""
    coming = await drafting.going_on_from(job, None)
    request = replace(coming.request, text=found.article, wishes=found.wishes)
    coming = await replace(coming, request=request, brought=request).with_characters()
    call = await _messages(coming, found.article, "\n".join(found.wishes))
    reply = await job.structure_or_remarks(structures.Plan, call, may_talk=job.turn.may_talk)
    if not isinstance(reply, structures.Plan):
        return reply
    coming = replace(coming, request=replace(coming.request, text=clip(found.article, EXCERPT_LENGTH)))
    await job.close(draft := _written(coming, wording, reply, found.article))
    return draft


async def revise(coming: NextDraft, wording: Wording, words: str, *, may_talk: bool) -> Draft | Remarks:
    """With no words, it is written again in the request's style."""
    assert coming.parent
    earlier = plan_of(coming.parent)
    call = await _messages(coming, earlier.text, words, earlier)
    reply = await coming.job.structure_or_remarks(structures.Plan, call, may_talk=may_talk and bool(words))
    if not isinstance(reply, structures.Plan):
        return reply
    revised = _written(coming, wording, reply, earlier.text)
    is_painted = await coming.job.store.ledger.painted_prompts([coming.parent.turn_id])
    return replace(revised, say=f"{revised.say or ''} {wording.repaints_the_set}".strip()) if is_painted else revised


def plan_of(draft: Draft) -> Plan:
    if not isinstance(draft.subject, Plan):
        raise Refused(Reason.GONE)
    return draft.subject


def page_draft(draft: Draft, number: int, page: Page, anchor_id: int) -> Draft:
    """An idea of its own, so that it can be refined and retouched like any other."""
    page_id = draft.id + number
    request = characters.only_with(draft.request, _characters_on(page, draft))
    request = replace(request, text=page.caption, exchange=None, anchor_id=anchor_id, page_id=page_id)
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


def _characters_on(page: Page, draft: Draft) -> set[str]:
    """Those that it names. One that no page names may be on any."""
    names = draft.request.characters
    named = {each: characters.named_in(f"{each.caption}\n{each.prompt}", names) for each in plan_of(draft).pages}
    return named[page] | set(names).difference(*named.values())


async def _messages(coming: NextDraft, text: str, words: str, earlier: Plan | None = None) -> Messages:
    job, request, chat_id = coming.job, coming.request, coming.job.seat.chat_id
    painted = await job.store.ledger.get(chat_id, request.anchor_id) if request.anchor_id else None
    cover = await job.store.drafts.get(chat_id, painted.draft_id) if painted else None
    wishes = [*request.wishes, *[each.text for each in coming.line if each.text][1:]] if earlier else []
    before = (
        await job.store.drafts.get(chat_id, job.opening.parent_id) if job.opening.parent_id and not earlier else None
    )
    plan = structures.Plan.model_validate(earlier, from_attributes=True) if earlier else None
    return messages.call(
        "planner",
        **drafting.choices_of_look(job),
        text=text,
        language=job.language_name,
        style=job.studio.styles[request.style].description,
        cover=cover.scene[:SUMMARY_LENGTH] if cover else "",
        earlier_picture=before.scene[:SUMMARY_LENGTH] if before else "",
        references=", ".join(request.names_by_portrait.get(each, "a photo") for each in request.photos),
        plan=plan.model_dump_json(include={"title", "pages"}) if plan else "",
        history=writer.numbered(versions.for_a_model(coming.line))[-SUMMARY_LENGTH:] if len(coming.line) > 1 else "",
        earlier_wishes=messages.numbered(wishes)[-SUMMARY_LENGTH:],
        new_request=words,
    )


def _written(coming: NextDraft, wording: Wording, reply: structures.Plan, text: str) -> Draft:
    # JSON can spell a tag so that the reply did not show it.
    pages = tuple(Page(each.caption, without_control_tags(each.prompt) or "…", each.after) for each in reply.pages)
    prompts = "\n\n".join(f"{number}. {page.prompt}" for number, page in enumerate(pages, 1))
    told = followable(as_tags(reply), coming.job.studio.styles, wording, has_more=True)
    coming = replace(coming, request=coming.request.then(Request(style=told.style, ratio=told.ratio)))
    return replace(coming.written(prompts, Plan(reply.title, pages, text)), say=remark_on(coming, told.say, wording))
