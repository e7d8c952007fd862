"""Articles: finds the text that a request stands for, and concepts for its cover."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from prompts.messages import call, numbered
from prompts.structures import Concept, Covers
from providers import articles
from providers.documents import Unreadable
from storage.records import Attachment, Part, Request, Turn
from storage.store import Store
from studio import attachments
from studio.jobs import StudioJob
from studio.refusals import Reason, Refused
from studio.talk import Answer
from studio.words import number_in, plain

REMARK_LENGTH = 200  # a title or a remark; with more, the message is itself the article
WISH_LENGTH = 500  # in answer to concepts; with more, the message is another article
WISHES = 10
_LINK = re.compile(
    r'https?://(?:[^\s<>"()，。；！？、（）“”「」【】]|\([^\s()]*\))+'  # brackets are part of it only in pairs
    r"|^(?:[a-z0-9-]+\.)+[a-z]{2,}(?:/\S*)?$",
    re.IGNORECASE,
)


class Concepts(Covers):
    """The stored outcome of a cover's turn, which later ones go back to for the article."""

    article: str = ""
    language: str
    wishes: list[str] = Field(default=[])

    def named(self, words: str) -> Concept | None:
        number, concepts = number_in(words), enumerate(self.concepts, 1)
        return next((each for place, each in concepts if place == number or plain(words) == plain(each.title)), None)


async def article_in(job: StudioJob) -> Request:
    """The job's request, with the article as its text and what was said beside that as a wish.

    The article is one that is remembered, behind a link, in a document, or pasted.
    """
    text, first, wish = job.request.text, job.turn.parts[0], ""
    if article := await remembered(job, job.opening.request.article_id):
        text, wish = article, text
    elif url := _link_in(job):
        text, wish = await _behind(url), _LINK.sub("", text, count=1).strip()
    elif first.attachment == Attachment.FILE and len(first.text) <= REMARK_LENGTH:
        text, wish = text.removeprefix(first.text).lstrip("\n"), first.text
    elif not text:
        raise Refused(Reason.NO_ARTICLE)
    job.speak_as(text)
    return replace(job.request, text=text, wishes=(wish,) if wish else ())


async def remembered(job: StudioJob, turn_id: int | None) -> str:
    concepts = await _concepts_of(job, turn_id)
    return concepts.article if concepts else ""


async def offered_by(store: Store, turn: Turn) -> Turn:
    """The turn that holds the article. An offer that was repeated after a "yes" is still about what came before."""
    while earlier := await _offer_before(store, turn):
        turn = earlier
    return turn


def part_for(turn: Turn, part_id: int) -> Part:
    """That turn's article, to begin another with."""
    parts = turn.parts[turn.failed_parts :]
    return Part(part_id, Request.of(parts).text, link=_hidden_link(parts))


async def concepts_answered(job: StudioJob, turn_id: int | None) -> Concepts | None:
    """Those of that turn, unless the job's words are another article."""
    text = job.request.text
    is_a_wish = text and len(text) <= WISH_LENGTH and not _has_a_file(job) and not _link_in(job)
    return await _concepts_of(job, turn_id) if is_a_wish else None


async def suggest_covers(job: StudioJob, earlier: Concepts | None) -> Concepts:
    """Three more, if the words are about earlier ones."""
    if earlier:
        article, wishes = earlier.article, [*earlier.wishes, job.request.text][-WISHES:]
    else:
        request = await article_in(job)
        article = request.text if _link_in(job) else job.request.text  # a document's caption may be its title
        wishes = list(request.wishes)
    seen = numbered([f"{each.title}: {each.scene}" for each in earlier.concepts] if earlier else [])
    asked = call("cover", language=job.language_name, article=article, earlier_concepts=seen, wishes=numbered(wishes))
    covers = await job.structure(Covers, asked)
    return Concepts(concepts=covers.concepts, language=job.language, article=article, wishes=wishes)


async def _concepts_of(job: StudioJob, turn_id: int | None) -> Concepts | None:
    turn = await job.store.turns.get(job.seat.chat_id, turn_id) if turn_id else None
    return Concepts.model_validate(turn.outcome) if turn and turn.outcome else None


async def _offer_before(store: Store, turn: Turn) -> Turn | None:
    words, earlier_id = Request.of(turn.parts).text, turn.opening.answer_id
    if not earlier_id or len(words) > REMARK_LENGTH or _LINK.search(words) or _hidden_link(turn.parts):
        return None
    earlier = await store.turns.get(turn.chat_id, earlier_id)
    return earlier if earlier and {"cover", "illustrate"} & {*Answer.model_validate(earlier.outcome).offers} else None


async def _behind(url: str) -> str:
    try:
        text = await articles.read_link(url)
    except Unreadable as error:
        raise Refused(attachments.limit_passed(error) or Reason.UNREADABLE_LINK) from None
    attachments.check_length(text)
    return text


def _link_in(job: StudioJob) -> str | None:
    """A link that stands for the article, not one that the article cites."""
    text, is_file = job.request.text, _has_a_file(job)
    if not (link := _LINK.search(text)):
        return _hidden_link(job.turn.parts) if len(text) <= REMARK_LENGTH and not is_file else None
    if len(text) - len(link[0]) > (0 if is_file else REMARK_LENGTH):
        return None
    url = link[0].rstrip(".,;:!?'")
    return url if "://" in url else f"https://{url}"


def _has_a_file(job: StudioJob) -> bool:
    return any(part.attachment == Attachment.FILE for part in job.turn.parts)


def _hidden_link(parts: Sequence[Part]) -> str | None:
    return next(filter(None, (part.link for part in parts)), None)
