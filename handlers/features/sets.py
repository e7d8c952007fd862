"""/illustrate: from an article or a story to a plan, and the buttons of a set's closing message."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from handlers.context import cards
from handlers.context.job import Job
from handlers.context.notice import AlreadyDone, Gone, sending_a_file
from handlers.context.purpose import Purpose, outcome_of
from handlers.context.visit import MessageVisit, PressVisit
from handlers.conversation import articles, drafts, turns
from handlers.conversation.articles import NoArticle
from handlers.conversation.parts import part_of
from handlers.delivery import closings
from handlers.ui import set_layout
from handlers.ui.buttons import Action, button, grid
from handlers.ui.catalogue import _, speaking
from handlers.ui.causes import why_it_is_refused
from handlers.ui.messenger import Content
from handlers.ui.text import SAY_LENGTH, lines, split
from prompts.structures import MOST_PAGES
from storage.records import Draft, Opening, Part, ToGoOn
from studio import buying, drafting, files, mending, offers, planning, sets
from studio.articles import Material, article_in
from studio.sets import SetNow
from studio.words import clip

BACK = -1  # from the list of pages


class ForSet(Purpose):
    kind = "illustrate"


class ForBook(Purpose):
    kind = "book"
    is_aside = True
    plan: int
    as_pdf: bool = False


async def illustrate(visit: MessageVisit) -> None:
    question = _(
        "Send me the article or the story, or an idea for one. A link or a document will do. "
        "You can say how many pictures, from 2 to {count}."
    ).format(count=MOST_PAGES)
    example = _("A fox who is afraid of snow, in 6 pages")
    await turns.begin_or_ask(visit, ForSet().opening(), part_of(visit, with_quoted=True), question, example)


async def accept_offer(visit: PressVisit) -> None:
    await articles.accept_offer(visit, ForSet().opening())


async def match_a_cover(visit: PressVisit) -> None:
    cover, draft = await visit.picture()
    if not draft.request.article_id:
        raise Gone
    request = await drafting.matching_request(visit.studio, draft, cover.id)
    opening = replace(ForSet().opening(), request=replace(request, ratio=""))  # a banner's shape suits only a banner
    await articles.let_files_arrive(visit)
    taken = await offers.said_under(visit.studio, cover, visit.seat, visit.id)
    await articles.begin_with(visit, opening, taken, once=f"illustrate:{cover.id}", language=draft.language)


async def plan(job: Job) -> None:
    if job.has_written:
        await drafts.write(job)
        return
    found: Material | NoArticle = outcome_of(job.turn, NoArticle) or await articles.or_a_question(article_in(job))
    if isinstance(found, NoArticle):
        await job.close(found.model_dump())
        await articles.ask_again(job, found, ForSet().opening())
    elif isinstance(planned := await planning.plan(job, drafts.wording(), found), Draft):
        await drafts.present(job, planned)
    else:
        await drafts.write(job, planned)


async def show_prompts(visit: PressVisit) -> None:
    pages = (await sets.version(visit.store, await visit.draft())).pages
    if len(split(prompts := "\n\n".join(f"{each.number}. {each.prompt}\n“{each.page.caption}”" for each in pages))) > 1:
        await visit.say_in_a_file(prompts, "prompts.txt")
    else:
        await visit.say(prompts)


async def redo(visit: PressVisit) -> None:
    """Lists the pages, and then asks what should change on the one that is picked."""
    now, number = await _pressed_set(visit), visit.press.number
    pictures = {each.number: each.picture for each in now.pages if each.picture}
    if picture := pictures.get(number):
        question = _("What should change on page {number}?").format(number=number)
        await visit.ask(question, Opening(parent_id=picture.draft_id, aim=ToGoOn(picture.id)), _("Make the moon red"))
    elif not number:
        visit.acknowledge(_("Which page?"))
    with speaking(visit.studio.language_of(now.draft)):
        picks = [button(str(each), Action.REDO, visit.press.id, each) for each in pictures]
        listed = grid([*picks, button(_("‹ Back"), Action.REDO, visit.press.id, BACK)], across=4)
        buttons = set_layout.closing_buttons(now) if number else listed
    await visit.replace_buttons(buttons)


async def retry(visit: PressVisit) -> None:
    """Buys the missing pages, but no more than the button says."""
    draft = (await _pressed_set(visit)).draft
    approval = await visit.approval(await visit.store.cards.message_of(draft.id) or visit.pressed_id)
    try:
        bought = await buying.buy_missing_pages(visit.studio, approval, draft, max(1, visit.press.number))
        visit.acknowledge_purchase(bought)
    finally:
        visit.app.tasks.spawn(closings.redraw(visit.app, draft))


async def reword(visit: PressVisit) -> None:
    _render, draft = await visit.picture()
    with speaking(visit.studio.language_of(draft)):
        request = _(
            "The image model refused this prompt. Write it in plainer and gentler words, for the same moment of the "
            "story, and leave out whatever could be taken as unsafe."
        )
    opening = Opening(parent_id=draft.id)
    await turns.begin(visit, opening, Part(visit.id, request), language=draft.language)
    visit.acknowledge(_("Thinking…"))


async def crop(visit: PressVisit) -> None:
    """On the card of a plan whose shape has changed since its pages were painted."""
    async with cards.pressed(visit) as draft:
        await mending.crop(visit.studio, draft, visit.id)
        await visit.go_on_from(draft, pressed=draft)
    visit.before_answering()
    await closings.send(visit.app, visit.under_pressed, draft)
    await cards.redraw_those_of(visit.app, draft.id)


async def undo_or_put_back(visit: PressVisit) -> None:
    now, edition_id = await _pressed_set(visit), visit.press.number
    if visit.press.action == Action.UNDO_SET:
        is_done, toast = await visit.store.sets.undo(now.plan.set_id, edition_id, visit.id), _("Undone.")
    else:
        is_done, toast = await visit.store.sets.put_back(now.plan.set_id, edition_id), _("It is back.")
    visit.acknowledge(toast if is_done else _("The set has just changed. Look at it, and try again."))
    present = (await sets.present(visit.studio, now.draft)).draft
    if is_done:
        await visit.go_on_from(present, pressed=now.draft)
    await closings.redraw(visit.app, present)
    await cards.redraw_those_of(visit.app, now.draft.id, present.id)


async def ask_for_files(visit: PressVisit) -> None:
    draft = await visit.draft()
    opening = ForBook(plan=sets.plan_of(draft).set_id, as_pdf=visit.press.action == Action.PDF).opening()
    if any(job.opening == opening for job in visit.app.jobs.values()):
        raise AlreadyDone
    await turns.begin(visit, opening, language=draft.language)


async def send_files(job: Job) -> None:
    purpose = ForBook.of(job.opening)
    painted = await files.painted_set(job.studio, await job.studio.draft(job.seat.chat_id, purpose.plan))
    with sending_a_file():
        await (_send_pdf if purpose.as_pdf else _send_zips)(job, painted)
    await job.message.remove()


async def _send_pdf(job: Job, painted: files.PaintedSet) -> None:
    pdf, lacking = await files.book_of(job.studio, painted)
    with pdf:
        caption = Content(lines(_shortfall_of(painted), set_layout.lacking_letters(lacking)))
        await job.app.messenger.send_document(job.address, f"{painted.name}.pdf", pdf, caption)


async def _send_zips(job: Job, painted: files.PaintedSet) -> None:
    async def send(path: Path, number: int) -> None:
        if number == 1:
            name, caption = painted.name, lines(_shortfall_of(painted), set_layout.what_was_skipped(painted.plan))
        else:
            part = _("This is part {number}. Unpack all the parts into one folder.").format(number=number)
            name, caption = f"{painted.name}-{number}", lines(part, _shortfall_of(painted))
        await job.app.messenger.send_document(job.address, f"{name}.zip", path, Content(caption))

    await files.pack_post(job.studio, painted, send)


def _shortfall_of(painted: files.PaintedSet) -> str:
    troubled = defaultdict[str, list[str]](list)
    for number, each in sorted(painted.troubles.items()):
        troubled[why_it_is_refused(each)].append(_("📰 Cover") if number == files.COVER else str(number))
    absent = ", ".join(str(number) for number in painted.absent if number != files.COVER)
    text = lines(
        _("The cover could not be included.") if files.COVER in painted.absent else None,
        absent and _("There is no picture for page {numbers}.").format(numbers=absent),
        *(f"{', '.join(names)}: {why}" for why, names in troubled.items()),
    )
    return clip(text, SAY_LENGTH)


async def _pressed_set(visit: PressVisit) -> SetNow:
    """The message is recorded, since release 2 or a kill may have left it out."""
    now = await sets.present(visit.studio, await visit.draft())
    if visit.pressed_id and not await visit.store.cards.get(visit.seat.chat_id, visit.pressed_id):
        await visit.store.cards.put(closings.card_for(now.draft, visit.seat.chat_id, visit.pressed_id))
    return now
