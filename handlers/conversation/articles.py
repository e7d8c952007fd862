"""Finds the text that a request stands for: pasted, in a document, behind a link, or under an earlier offer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from handlers.context.job import Job, Request
from handlers.context.notice import Notice
from handlers.context.purpose import outcome_of
from handlers.context.visit import PressVisit
from handlers.conversation import turns
from handlers.conversation.limits import check_length, past_a_limit
from handlers.conversation.purposes import Answer, ForPrompt
from handlers.ui.catalogue import _
from providers import articles, extracting
from storage.records import Attachment, Opening, Part, Turn

REMARK_LENGTH = 200  # a title or a remark; with more, the message is itself the article
_LINK = re.compile(
    r'https?://(?:[^\s<>"()，。；！？、（）“”「」【】]|\([^\s()]*\))+'  # brackets are part of it only in pairs
    r"|^(?:[a-z0-9-]+\.)+[a-z]{2,}(?:/\S*)?$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Article:
    text: str
    remark: str = ""  # the few words that came with a link or a document


class AboutAnArticle(BaseModel):
    """The outcome of a turn that later ones go back to for its article."""

    article: str = ""


class NoArticle(BaseModel):
    question: str


async def accept_offer(visit: PressVisit, opening: Opening) -> None:
    turn = await visit.turn()
    # An offer that was repeated after a "yes" is still about what came before.
    while earlier := await _offer_before(visit, turn):
        turn = earlier
    parts = turn.parts[turn.failed_parts :]
    article = Part(visit.id, Request.of(parts).text, link=_hidden_link(parts))
    await turns.begin(visit, opening, article, once=visit.press.data, language=turn.language)
    visit.acknowledge(_("Thinking…"))


async def _offer_before(visit: PressVisit, turn: Turn) -> Turn | None:
    words, earlier_id = Request.of(turn.parts).text, ForPrompt.of(turn.opening).answers
    if not earlier_id or len(words) > REMARK_LENGTH or _LINK.search(words) or _hidden_link(turn.parts):
        return None
    earlier = await visit.store.turns.get(turn.chat_id, earlier_id)
    answer = outcome_of(earlier, Answer) if earlier else None
    return earlier if answer and {"cover", "illustrate"} & {*answer.offers} else None


async def article_in(job: Job) -> Article | NoArticle:
    text, first = job.request.text, job.request.parts[0]
    if url := link_in(job):
        return await _behind(url, remark=_LINK.sub("", text, count=1).strip())
    if first.attachment == Attachment.FILE and len(first.text) <= REMARK_LENGTH:
        return Article(text.removeprefix(first.text).lstrip("\n"), first.text)
    return Article(text) if text else NoArticle(question=ask_for_article())


async def remembered(job: Job, turn_id: int | None) -> str:
    turn = await job.store.turns.get(job.seat.chat_id, turn_id) if turn_id else None
    outcome = outcome_of(turn, AboutAnArticle) if turn else None
    return outcome.article if outcome else ""


async def _behind(url: str, remark: str) -> Article | NoArticle:
    try:
        text = await articles.read_link(url)
        check_length(text)
    except Notice as too_long:
        return NoArticle(question=too_long.text)
    except extracting.Unreadable as error:
        cause = refusal.text if (refusal := past_a_limit(error)) else _("I could not read that link.")
        return NoArticle(question=cause + " " + _("Please paste the article's text."))
    return Article(text, remark)


def link_in(job: Job) -> str | None:
    """A link that stands for the article, not one that the article cites."""
    text, is_file = job.request.text, any(part.attachment == Attachment.FILE for part in job.turn.parts)
    if not (link := _LINK.search(text)):
        return _hidden_link(job.turn.parts) if len(text) <= REMARK_LENGTH and not is_file else None
    if len(text) - len(link[0]) > (0 if is_file else REMARK_LENGTH):
        return None
    url = link[0].rstrip(".,;:!?'")
    return url if "://" in url else f"https://{url}"


def _hidden_link(parts: Sequence[Part]) -> str | None:
    return next(filter(None, (part.link for part in parts)), None)


def ask_for_article() -> str:
    return _("Send me the article: paste it, forward it, or send a link or a document.")
