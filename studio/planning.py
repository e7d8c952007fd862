"""From words to a plan, and to each revision of it. A plan is a draft, so it has a style, a shape and Undo."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from prompts import messages, structures, writer
from prompts.messages import SUMMARY_LENGTH, Messages
from prompts.structures import FEWEST_PAGES, MOST_PAGES, Remarks
from prompts.tags import Tagged, without_control_tags
from providers import typesetting
from providers.faults import Fault
from storage.records import Draft, Page, Plan, Request
from studio import drafting, looks, manuscripts, sets, versions
from studio.articles import Material
from studio.drafting import NextDraft
from studio.following import Wording, as_tags, followable, remark_on
from studio.jobs import StudioJob
from studio.sets import PageNow, SetNow
from studio.words import clip

EXCERPT_LENGTH = 300  # of the text, in the history


async def plan(job: StudioJob, wording: Wording, found: Material, cover: Draft | None = None) -> Draft | Remarks:
    """Stores the first plan, and closes the turn. `cover` is one to match that is not yet painted."""
    coming = await drafting.going_on_from(job, None)
    request = replace(coming.request, text=found.article, wishes=found.wishes)
    coming = await replace(coming, request=request, brought=request).with_characters()
    call = await _messages(coming, found.article, "\n".join(found.wishes), cover=cover)
    reply = await _ask(coming, wording, call, (), may_talk=job.turn.may_talk)
    if not isinstance(reply, structures.Plan):
        return reply
    coming = replace(coming, request=replace(coming.request, text=clip(found.article, EXCERPT_LENGTH)))
    manuscript = manuscripts.without_instruction(found.article, found.manuscript, reply)
    blank = Plan("", (), found.article, set_id=job.turn.id, manuscript=manuscript)
    await job.close(draft := await _written(coming, wording, reply, blank, ()))
    return draft


async def revise(coming: NextDraft, wording: Wording, words: str, *, may_talk: bool) -> Draft | Remarks:
    """With no words, it is written again in the request's style."""
    assert coming.parent
    now = await sets.version(coming.job.store, coming.parent)
    aside = (await sets.set_aside(coming.job.studio, now))[:MOST_PAGES]
    call = await _messages(coming, now.plan.text, words, now, aside)
    reply = await _ask(coming, wording, call, now.pages, may_talk=may_talk and bool(words))
    return (
        await _written(coming, wording, reply, now.plan, now.pages, aside)
        if isinstance(reply, structures.Plan)
        else reply
    )


async def with_caption(job: StudioJob, now: SetNow, page: PageNow, caption: str, draft_id: int) -> Draft:
    """The set's next version, for words that were said to one of its pages."""
    pages = tuple(replace(each.page, caption=caption) if each is page else each.page for each in now.pages)
    request = replace(now.draft.request.without_words, text=f"[{page.number}] {job.request.text}")
    plan = await _with_its_letters_checked(job, replace(now.plan, pages=pages))
    draft = NextDraft(job, request, Request(), parent=now.draft).written(now.draft.prompt, plan)
    return replace(draft, id=draft_id, turn_id=draft_id, language=now.draft.language)


async def _ask(
    coming: NextDraft, wording: Wording, call: Messages, present: Sequence[PageNow], *, may_talk: bool
) -> Remarks:
    """A plan that is only flawed gets a repair too, but serves if that fails."""
    flawed: list[structures.Plan] = []

    def read(text: str) -> Remarks:
        if may_talk and (remarks := structures.remarks_alone(structures.Plan, text)):
            return remarks
        (reply := structures.parse(structures.Plan, text)).check_against(len(present))
        if reply.pages and len(reply.pages) < FEWEST_PAGES:
            if not may_talk:
                raise ValueError("it needs every page")
            return Remarks(say=f"{wording.nothing_changed} {wording.most_pages}")
        if flaw := _flaw_in(reply, is_restyled=_is_restyled(coming, _told(coming, wording, reply))):
            flawed.append(reply)
            raise ValueError(flaw)
        return reply

    try:
        return await coming.job.read_json(read, call)
    except Fault:
        if not flawed:
            raise
        return flawed[-1]


def _flaw_in(reply: structures.Plan, *, is_restyled: bool) -> str:
    if len(reply.pages or ()) > MOST_PAGES:
        return f"a set has at most {MOST_PAGES} pages, so fit the whole of it into that many"
    if is_restyled and not (reply.pages and all(each.prompt for each in reply.pages)):
        return "a new style keeps no picture, so write every page out, with its prompt in that style"
    return ""


def _told(coming: NextDraft, wording: Wording, reply: structures.Plan) -> Tagged:
    """Beside whole pages, there is nothing to go back to."""
    return followable(replace(as_tags(reply), back="", is_undo=False), coming.job.studio.styles, wording, has_more=True)


def _is_restyled(coming: NextDraft, told: Tagged) -> bool:
    return bool(coming.parent and (told.style or coming.request.style) != coming.parent.request.style)


async def _written(
    coming: NextDraft,
    wording: Wording,
    reply: structures.Plan,
    before: Plan,
    present: Sequence[PageNow],
    aside: Sequence[PageNow] = (),
) -> Draft:
    job, told = coming.job, _told(coming, wording, reply)
    coming = replace(coming, request=coming.request.then(Request(style=told.style, ratio=told.ratio)))
    manner = job.studio.styles[coming.request.style].description if _is_restyled(coming, told) else None
    given = reply.pages or [structures.Page(keep=each.number) for each in present]
    pages = _at_most_a_set(_pages_from(given, present, aside, manner))
    pages = [replace(page, id=page.id or job.turn.id + number) for number, page in enumerate(pages, 1)]
    plan = await _with_its_letters_checked(job, replace(before, title=reply.title or before.title, pages=tuple(pages)))
    is_full = len(given) > MOST_PAGES or (len(pages) == MOST_PAGES and not all(each.keep for each in given))
    say = f"{told.say} {wording.most_pages if is_full else ''}".strip()
    return replace(coming.written(prompts_of(pages), plan), say=remark_on(coming, say, wording))


def prompts_of(pages: Sequence[Page]) -> str:
    return "\n\n".join(f"{number}. {page.prompt}" for number, page in enumerate(pages, 1))


def _pages_from(
    given: Sequence[structures.Page], present: Sequence[PageNow], aside: Sequence[PageNow], new_manner: str | None
) -> list[Page]:
    """One that is to be painted has no id yet."""
    unnamed, pages = [each for each in present if all(page.keep != each.number for page in given)], []
    for each in given:
        prompt = each.prompt and (without_control_tags(each.prompt) or "…")  # JSON can spell a tag, and so hide it
        candidates = [*([present[each.keep - 1]] if each.keep else unnamed), *aside]
        same = next((page for page in candidates if not prompt or _is_the_prompt_of(page, prompt)), None)
        unnamed = [page for page in unnamed if page is not same]
        source = same or (present[each.keep - 1] if each.keep else None)
        page = source.page if source else Page("", "")
        page = replace(page, caption=each.caption or page.caption, after=each.after or page.after)
        if not same or new_manner is not None:
            page = replace(page, id=0, prompt=prompt or f"{same.prompt if same else ''} {new_manner}".strip())
        pages.append(page)
    return pages


def _is_the_prompt_of(page: PageNow, prompt: str) -> bool:
    return prompt.split() in (page.prompt.split(), page.page.prompt.split())


def _at_most_a_set(pages: Sequence[Page]) -> list[Page]:
    """New pages give way to those that are kept."""
    staying = sorted(range(len(pages)), key=lambda place: not pages[place].id)[:MOST_PAGES]
    return [pages[place] for place in sorted(staying)]


async def _with_its_letters_checked(job: StudioJob, plan: Plan) -> Plan:
    with suppress(TimeoutError, MemoryError, ValueError):  # the book names them too
        words = "".join([plan.title, *(page.caption for page in plan.pages)])
        return replace(plan, lacking=await typesetting.lacking_letters(words, job.studio.fonts_dir))
    return plan


async def _messages(
    coming: NextDraft,
    text: str,
    words: str,
    now: SetNow | None = None,
    aside: Sequence[PageNow] = (),
    cover: Draft | None = None,
) -> Messages:
    job, request, chat_id = coming.job, coming.request, coming.job.seat.chat_id
    cover = cover or await sets.draft_behind(job.store, chat_id, request.anchor_id)
    wishes = [*request.wishes, *[each.text for each in coming.line if each.text][1:]] if now else []
    before = await job.store.drafts.get(chat_id, job.opening.parent_id or 0)
    return messages.call(
        "planner",
        **drafting.choices_of_look(job),
        text=text,
        language=job.language_name,
        style=job.studio.styles[request.style].description,
        look="Yes." if looks.wanted_by(request) else "",
        cover=cover.scene[:SUMMARY_LENGTH] if cover and cover.request.style == request.style else "",
        earlier_picture=before.scene[:SUMMARY_LENGTH] if before and not now else "",
        references=", ".join(request.names_by_portrait.get(each, "a photo") for each in request.photos),
        **(_parts_about(now) if now else {}),
        set_aside="\n".join(
            json.dumps({"caption": each.page.caption, "prompt": each.prompt}, ensure_ascii=False) for each in aside
        ),
        replied_to=f"Page {page.number}"
        if now and (page := now.page(before.request.page_id if before else None))
        else "",
        history=writer.numbered(versions.for_a_model(coming.line))[-SUMMARY_LENGTH:] if len(coming.line) > 1 else "",
        earlier_wishes=messages.numbered(wishes)[-SUMMARY_LENGTH:],
        new_request=words,
    )


def _parts_about(now: SetNow) -> dict[str, str]:
    pages = [
        {"page": each.number, "caption": each.page.caption, "prompt": each.prompt, "after": each.page.after}
        for each in now.pages
    ]
    last_id = now.editions[-1].id if len(now.editions) > 1 else None
    redone = [each for each in now.pages if each.picture and each.picture.id == last_id and each.drawn]
    return {
        "plan": json.dumps({"title": now.plan.title, "pages": pages}, ensure_ascii=False),
        "painted": ", ".join(str(each.number) for each in now.painted),
        "last_change": "".join(
            f"Page {each.number}: {each.drawn.request.text[:EXCERPT_LENGTH]}"
            for each in redone
            if each.drawn and each.drawn.parent_id
        ),
    }
