"""/illustrate: from an article or a story to a plan, whose Approve buys a set."""

from handlers.context.job import Job
from handlers.context.notice import Gone
from handlers.context.purpose import outcome_of
from handlers.context.visit import MessageVisit, PressVisit
from handlers.conversation import articles, planning, presenting, turns
from handlers.conversation.articles import Article, NoArticle
from handlers.conversation.drafting import brief_from
from handlers.conversation.parts import part_of
from handlers.conversation.purposes import ForSet
from handlers.ui.catalogue import _
from handlers.ui.text import split


async def illustrate(visit: MessageVisit) -> None:
    part = part_of(visit, with_quoted=True)
    if part.text or part.attachment:
        await turns.begin(visit, ForSet().opening(), part)
    else:
        question = _(
            "Send me the article or the story, or an idea for one. A link or a document will do. "
            "You can say how many pictures, from 2 to 10."
        )
        await visit.ask(question, ForSet().opening(), _("A fox who is afraid of snow, in 6 pages"))


async def accept_offer(visit: PressVisit) -> None:
    await articles.accept_offer(visit, ForSet().opening())


async def match_a_cover(visit: PressVisit) -> None:
    cover, draft = await visit.picture()
    if not draft.article_id:
        raise Gone
    opening = ForSet(anchor=cover.id, article=draft.article_id).opening(style=draft.style, ratio=draft.ratio)
    await turns.begin(visit, opening, once=f"illustrate:{cover.id}", language=draft.language)
    visit.acknowledge(_("Thinking…"))


async def plan(job: Job) -> None:
    if await presenting.resumed(job):
        return
    purpose = ForSet.of(job.opening)
    found: Article | NoArticle
    if remembered := await articles.remembered(job, purpose.article):
        found = Article(remembered, remark=job.request.text)
    else:
        found = outcome_of(job.turn, NoArticle) or await articles.article_in(job)
    if isinstance(found, NoArticle):
        await job.close(found.model_dump())
        await job.ask(found.question, ForSet().opening())
        return
    job.speak_as(found.text)
    draft = await planning.first(await brief_from(job, None), found.text, found.remark, purpose.anchor)
    await job.close(draft)
    await presenting.present(job, draft)


async def show_prompts(visit: PressVisit) -> None:
    if len(split(prompts := (await visit.plan()).prompt)) > 1:
        await visit.say_in_a_file(prompts, "prompts.txt")
    else:
        await visit.say(prompts)
