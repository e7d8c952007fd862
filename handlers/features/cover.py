"""/cover: from an article to three concepts to a card."""

import re

from handlers.context.job import Job
from handlers.context.notice import Notice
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
from storage.records import Attachment, Json, Opening, Part

KIND = "cover"
REMARK_LENGTH = 200  # a title or a remark; with more, the message is itself the article
_LINK = re.compile(
    r'https?://(?:[^\s<>"()，。；！？、（）“”「」【】]|\([^\s()]*\))+'  # brackets are part of it only in pairs
    r"|^(?:[a-z0-9-]+\.)+[a-z]{2,}(?:/\S*)?$",
    re.IGNORECASE,
)


async def cover(visit: MessageVisit) -> None:
    part = part_of(visit, with_quoted=True)
    if part.text or part.attachment:
        await turns.begin(visit, Opening(KIND), part)
    else:
        await visit.ask(_ask_for_article(), Opening(KIND))


async def suggest(job: Job) -> None:
    outcome = await job.outcome(lambda: _think(job))
    if "question" in outcome:
        await job.ask(outcome["question"], Opening(KIND))
        return
    job.speak(outcome["language"])
    concepts = list(enumerate(Covers(concepts=outcome["concepts"]).concepts))
    text = paragraphs(
        *(lines(bold(f"{number + 1}. {each.title}"), each.scene, italic(each.why)) for number, each in concepts),
        _("Pick one to see its prompt."),
    )
    choices = [button(f"{number + 1}. {each.title}", Action.CONCEPT, job.turn.id, number) for number, each in concepts]
    await job.show(Content(text, grid(choices, across=1)))


async def pick(visit: PressVisit) -> None:
    concept = visit.chosen(((await visit.turn()).outcome or {}).get("concepts", []))
    await turns.begin(visit, Opening(), Part(visit.id, concept["scene"]), once=visit.press.data)


async def _think(job: Job) -> Json:
    article, paste_it = job.request.text, _("Please paste the article's text.")
    if url := _link_in(job):
        try:
            article = await articles.read_link(url)
            check_length(article)
        except Notice as too_long:
            return {"question": too_long.text}
        except articles.TooLarge:
            return {"question": f"{too_large(Attachment.FILE).text} {paste_it}"}
        except articles.Unreadable:
            return {"question": _("I could not read that link.") + f" {paste_it}"}
    if not article:
        return {"question": _ask_for_article()}
    job.speak_as(article)
    covers = await job.structure(Covers, messages.suggest_covers(article, english_name(job.language)))
    return covers.model_dump() | {"language": job.language}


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
