"""/illustrate: from an article or a story to a plan, and the buttons under its album."""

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
from handlers.ui.buttons import Action, button, grid
from handlers.ui.catalogue import _
from handlers.ui.messenger import Content
from handlers.ui.picture_buttons import set_keyboard
from handlers.ui.text import lines, split
from storage.records import Draft, Opening, ToGoOn
from studio import buying, drafting, files, offers, sets
from studio.articles import Material, article_in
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
        "You can say how many pictures, from 2 to 10."
    )
    example = _("A fox who is afraid of snow, in 6 pages")
    await turns.begin_or_ask(visit, ForSet().opening(), part_of(visit, with_quoted=True), question, example)


async def accept_offer(visit: PressVisit) -> None:
    await articles.accept_offer(visit, ForSet().opening())


async def match_a_cover(visit: PressVisit) -> None:
    cover, draft = await visit.picture()
    if not draft.request.article_id:
        raise Gone
    opening = replace(ForSet().opening(), request=await drafting.matching_request(visit.studio, draft, cover.id))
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
    elif isinstance(planned := await sets.plan(job, drafts.wording(), found), Draft):
        await drafts.present(job, planned)
    else:
        await drafts.write(job, planned)


async def show_prompts(visit: PressVisit) -> None:
    if len(split(prompts := (await visit.draft()).prompt)) > 1:
        await visit.say_in_a_file(prompts, "prompts.txt")
    else:
        await visit.say(prompts)


async def redo(visit: PressVisit) -> None:
    """Lists the pages, and then asks what should change on the one that is picked."""
    draft, number = await visit.draft(), visit.press.number
    painted = await visit.store.ledger.painted_pages(draft.id)
    buttons = set_keyboard(draft.id, len(painted), len(sets.plan_of(draft).pages) - len(painted))
    if not number:
        picks = [button(str(each), Action.REDO, draft.id, each) for each in painted]
        buttons = grid([*picks, button(_("‹ Back"), Action.REDO, draft.id, BACK)], across=4)
        visit.acknowledge(_("Which page?"))
    elif picture := painted.get(number):
        question = _("What should change on page {number}?").format(number=number)
        await visit.ask(question, Opening(parent_id=picture.draft_id, aim=ToGoOn(picture.id)), _("Make the moon red"))
    await visit.replace_buttons(buttons)


async def retry(visit: PressVisit) -> None:
    """Buys the missing pages, but no more than the button says."""
    draft, at_most = await visit.draft(), max(1, visit.press.number)
    if await buying.is_approved(visit.studio, draft):
        card_id = await visit.store.cards.message_of(draft.id)
    else:  # nothing was bought after all, so the plan's card is open again, and may show another draft by now
        card_id = await cards.card_to_buy_from(visit, draft)
    async with cards.holding(visit.app, draft, card_id):
        approval = await visit.approval(card_id)
        visit.acknowledge_purchase(await buying.buy_missing_pages(visit.studio, approval, draft, at_most))


async def ask_for_files(visit: PressVisit) -> None:
    draft = await visit.draft()
    sets.plan_of(draft)  # refuses any other
    opening = ForBook(plan=draft.id, as_pdf=visit.press.action == Action.PDF).opening()
    if any(job.opening == opening for job in visit.app.jobs.values()):
        raise AlreadyDone
    await turns.begin(visit, opening, language=draft.language)


async def send_files(job: Job) -> None:
    purpose = ForBook.of(job.opening)
    painted = await files.painted_set(job.store, await job.studio.draft(job.seat.chat_id, purpose.plan))
    absent = ", ".join(map(str, painted.absent))
    remark = _("There is no picture for page {numbers}.").format(numbers=absent) if absent else ""
    with sending_a_file():
        await (_send_pdf if purpose.as_pdf else _send_zips)(job, painted, remark)
    await job.message.remove()


async def _send_pdf(job: Job, painted: files.PaintedSet, remark: str) -> None:
    pdf, lacking = await files.book_of(job.studio, painted)
    warning = _("⚠️ The book's font lacks these letters, which show as □: {letters}").format(letters=clip(lacking, 200))
    with pdf:
        caption = Content(lines(remark, warning if lacking else None))
        await job.app.messenger.send_document(job.address, f"{painted.name}.pdf", pdf, caption)


async def _send_zips(job: Job, painted: files.PaintedSet, remark: str) -> None:
    async def send(path: Path, number: int) -> None:
        name, caption = f"{painted.name}.zip", remark
        if number > 1:
            name = f"{painted.name}-{number}.zip"
            caption = _("This is part {number}. Unpack all the parts into one folder.").format(number=number)
        await job.app.messenger.send_document(job.address, name, path, Content(caption))

    await files.pack_post(job.studio, painted, send)
