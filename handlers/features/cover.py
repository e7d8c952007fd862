"""/cover: from an article to three concepts to a card."""

import re

from pydantic import BaseModel

from handlers.context.job import Job
from handlers.context.notice import Notice
from handlers.context.purpose import Purpose, outcome_of
from handlers.context.visit import MessageVisit, PressVisit
from handlers.conversation import turns
from handlers.conversation.parts import check_length, part_of, too_large
from handlers.ui.buttons import Action, button, grid
from handlers.ui.catalogue import _
from handlers.ui.language import english_name
from handlers.ui.messenger import Content
from handlers.ui.text import bold, italic, lines, paragraphs
from prompts import messages
from prompts.structures import Covers
from providers import articles
from storage.records import Attachment, Opening, Part

REMARK_LENGTH = 200  # a title or a remark; with more, the message is itself the article
_LINK = re.compile(
    r'https?://(?:[^\s<>"()，。；！？、（）“”「」【】]|\([^\s()]*\))+'  # brackets are part of it only in pairs
    r"|^(?:[a-z0-9-]+\.)+[a-z]{2,}(?:/\S*)?$",
    re.IGNORECASE,
)


class ForCover(Purpose):
    kind = "cover"


class Concepts(Covers):
    language: str


class NoArticle(BaseModel):
    question: str


async def cover(visit: MessageVisit) -> None:
    part = part_of(visit, with_quoted=True)
    if part.text or part.attachment:
        await turns.begin(visit, ForCover().opening(), part)
    else:
        await visit.ask(_ask_for_article(), ForCover().opening())


async def suggest(job: Job) -> None:
    outcome = await job.once(lambda: _think(job), Concepts, NoArticle)
    if isinstance(outcome, NoArticle):
        await job.ask(outcome.question, ForCover().opening())
        return
    job.speak(outcome.language)
    concepts = list(enumerate(outcome.concepts))
    text = paragraphs(
        *(lines(bold(f"{number + 1}. {each.title}"), each.scene, italic(each.why)) for number, each in concepts),
        _("Pick one to see its prompt."),
    )
    choices = [button(f"{number + 1}. {each.title}", Action.CONCEPT, job.turn.id, number) for number, each in concepts]
    await job.show(Content(text, grid(choices, across=1)))


async def pick(visit: PressVisit) -> None:
    offered = outcome_of(await visit.turn(), Concepts)
    concept = visit.chosen(offered.concepts if offered else [])
    await turns.begin(visit, Opening(), Part(visit.id, concept.scene), once=visit.press.data)


async def _think(job: Job) -> Concepts | NoArticle:
    article, paste_it = job.request.text, _("Please paste the article's text.")
    if url := _link_in(job):
        try:
            article = await articles.read_link(url)
            check_length(article)
        except Notice as too_long:
            return NoArticle(question=too_long.text)
        except articles.TooLarge:
            return NoArticle(question=f"{too_large(Attachment.FILE).text} {paste_it}")
        except articles.Unreadable:
            return NoArticle(question=_("I could not read that link.") + f" {paste_it}")
    if not article:
        return NoArticle(question=_ask_for_article())
    job.speak_as(article)
    covers = await job.structure(Covers, messages.suggest_covers(article, english_name(job.language)))
    return Concepts(concepts=covers.concepts, language=job.language)


def _link_in(job: Job) -> str | None:
    """A link that stands for the article, not one that the article cites."""
    text, is_file = job.request.text, any(part.attachment == Attachment.FILE for part in job.turn.parts)
    link = _LINK.search(text)
    if not link or len(text) - len(link[0]) > (0 if is_file else REMARK_LENGTH):
        return None
    url = link[0].rstrip(".,;:!?'")
    return url if "://" in url else f"https://{url}"


def _ask_for_article() -> str:
    return _("Send me the article: paste it, forward it, or send a link or a .txt or .md file.")
