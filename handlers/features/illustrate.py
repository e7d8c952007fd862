"""/illustrate: from an article or a story to a plan, and the buttons of the set that it buys."""

from handlers.context.job import Job
from handlers.context.notice import Gone
from handlers.context.purpose import outcome_of
from handlers.context.visit import MessageVisit, PressVisit
from handlers.conversation import articles, planning, presenting, turns
from handlers.conversation.articles import NoArticle
from handlers.conversation.drafting import article_of, brief_from
from handlers.conversation.parts import part_of
from handlers.conversation.purposes import ForPrompt, ForSet
from handlers.renders import sets
from handlers.ui.buttons import Action, button, keyboard
from handlers.ui.catalogue import _
from handlers.ui.picture_faces import set_keyboard
from handlers.ui.text import split

BACK = -1


async def illustrate(visit: MessageVisit) -> None:
    part = part_of(visit, with_quoted=True)
    if part.text or part.attachment:
        await turns.begin(visit, ForSet().opening(), part)
    else:
        question = _("Send me the article or the story, or an idea for one. A link or a document will do.")
        await visit.ask(question, ForSet().opening(), _("A fox who is afraid of snow, in 6 pages"))


async def accept_offer(visit: PressVisit) -> None:
    await articles.accept_offer(visit, ForSet().opening())


async def match_a_cover(visit: PressVisit) -> None:
    cover = await visit.render()
    if not (draft := await visit.draft(cover.draft_id)).article_id:
        raise Gone
    opening = ForSet(anchor=cover.id, article=draft.article_id).opening(style=draft.style, ratio=draft.ratio)
    await turns.begin(visit, opening, once=f"illustrate:{cover.id}", language=draft.language)
    visit.acknowledge(_("Thinking…"))


async def plan(job: Job) -> None:
    if await presenting.resumed(job):
        return
    purpose = ForSet.of(job.opening)
    if article := await article_of(job, purpose.article):
        text: str | NoArticle = article
        remark = job.request.text
    else:
        text, remark = outcome_of(job.turn, NoArticle) or await articles.article_in(job), articles.remark_in(job)
    if isinstance(text, NoArticle):
        await job.close(text.model_dump())
        await job.ask(text.question, ForSet().opening())
        return
    job.speak_as(text)
    if remark and text == job.request.text:
        text = text.removeprefix(remark).lstrip("\n")
    draft = await planning.first(await brief_from(job, None), text, remark, purpose.anchor)
    await job.close(draft)
    await presenting.present(job, draft)


async def show_prompts(visit: PressVisit) -> None:
    if len(split(prompts := (await visit.plan()).prompt)) > 1:
        await visit.say_in_a_file(prompts, "prompts.txt")
    else:
        await visit.say(prompts)


async def retry(visit: PressVisit) -> None:
    await sets.retry(visit, await visit.plan(), at_most=max(1, visit.press.number))


async def redo(visit: PressVisit) -> None:
    """Lists the pages, and then asks what should change on the one that is picked."""
    draft, number = await visit.plan(), visit.press.number
    pages = sets.pages_of(draft)
    painted = await visit.store.pictures.of_pages(list(pages))
    buttons = set_keyboard(draft.id, len(painted), len(pages) - len(painted))
    if not number:
        picks = [
            button(str(each - draft.id), Action.REDO, draft.id, each - draft.id) for each in pages if each in painted
        ]
        buttons = keyboard(picks[:5], picks[5:], [button(_("‹ Back"), Action.REDO, draft.id, BACK)])
        visit.acknowledge(_("Which page?"))
    elif picture := painted.get(draft.id + number):
        opening = ForPrompt(picture=picture.id).opening(picture.draft_id)
        await visit.ask(
            _("What should change on page {number}?").format(number=number), opening, _("Make the moon red")
        )
    visit.before_answering()
    await visit.app.messenger.replace_buttons(draft.chat_id, visit.message_id, buttons)
