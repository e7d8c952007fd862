"""Articles: finds the text that a request stands for, and concepts for its cover."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import Field

from prompts.messages import call, numbered
from prompts.structures import Concept, Covers, Remarks
from providers import articles
from providers.documents import Document, Unreadable
from storage.records import Attachment, Manuscript, Part, Request
from storage.store import Store
from studio import attachments, drafting, manuscripts
from studio.attachments import SPLIT_LENGTH
from studio.following import Wording, as_tags, followable
from studio.jobs import StudioJob
from studio.refusals import Reason, Refused
from studio.words import number_in, plain, says_try_again

REMARK_LENGTH = 200  # a title or a remark; with more, the message is itself the article
WISH_LENGTH = 500  # beside a document, or in answer to concepts
OPENING_LENGTH = 1_500  # its title and how it begins
WISHES = 10
_LINK = re.compile(
    r'https?://(?:[^\s<>"()，。；！？、（）“”「」【】]|\([^\s()]*\))+'  # brackets are part of it only in pairs
    r"|^(?:[a-z0-9-]+\.)+[a-z]{2,}(?:/\S*)?$",
    re.IGNORECASE,
)


class Concepts(Covers):
    """The stored outcome of a cover's turn, which later ones go back to for the article."""

    article: str = ""
    manuscript: Manuscript | None = None
    language: str
    wishes: list[str] = Field(default=[])
    photos: list[int] = Field(default=[])

    @property
    def request(self) -> Request:
        """All that was asked of the cover, which the concept that is picked takes along."""
        return Request(wishes=tuple(self.wishes), photos=tuple(self.photos), style=self.style, ratio=self.ratio)

    def named(self, words: str) -> Concept | None:
        number, concepts = number_in(words), enumerate(self.concepts, 1)
        return next((each for place, each in concepts if place == number or plain(words) == plain(each.title)), None)


@dataclass(frozen=True)
class Material:
    """What some messages hold: an article or the link to one, and what was said beside it."""

    article: str = ""
    link: str | None = None
    wishes: tuple[str, ...] = ()
    manuscript: Manuscript | None = None


def is_an_article(parts: Sequence[Part], longest_wish: int = WISH_LENGTH) -> bool:
    has_a_file = any(part.attachment == Attachment.FILE for part in parts)
    return has_a_file or len(Request.of(parts).text) > longest_wish or bool(_material_of(parts).link)


def material_in(job: StudioJob) -> Material:
    """What is sent after a failure is a wish for what came before, unless it is another article."""
    parts, waiting = job.turn.parts, job.opening.request
    earlier, latest = parts[: job.turn.failed_parts], parts[job.turn.failed_parts :]
    if waiting.text and (not job.opening.wants_an_article or says_try_again(job.latest.text)):
        earlier = (Part(0, waiting.text), *earlier)
    if waiting.article_id:
        found = Material(wishes=tuple(_passages_of([*earlier, *latest])))
    elif Request.of(earlier).text and not is_an_article(latest):
        found = _material_of(earlier)
        found = replace(found, wishes=(*found.wishes, *_passages_of(latest)))
    else:
        found = _material_of(latest)
    return replace(found, wishes=tuple(dict.fromkeys([*waiting.wishes, *found.wishes]))[-WISHES:])


async def article_in(job: StudioJob) -> Material:
    """With the article's text, whether that is remembered, behind a link, in a document, or pasted."""
    found = material_in(job)
    if concepts := await concepts_of(job.store, job.seat.chat_id, job.opening.request.article_id):
        found = replace(found, article=concepts.article, manuscript=concepts.manuscript)
    elif found.link:
        read = await _behind(found.link)
        found = replace(found, article=read.text, manuscript=manuscripts.of_document(read))
    if not found.article:
        raise Refused(Reason.NO_ARTICLE)
    job.speak_as(found.article)
    return found


async def concepts_of(store: Store, chat_id: int, turn_id: int | None) -> Concepts | None:
    turn = await store.turns.get(chat_id, turn_id) if turn_id else None
    return Concepts.model_validate(turn.outcome) if turn and turn.outcome else None


async def concepts_answered(job: StudioJob, turn_id: int | None) -> Concepts | None:
    """Those of that turn, unless the job's words are another article."""
    return None if is_an_article(job.turn.parts) else await concepts_of(job.store, job.seat.chat_id, turn_id)


async def suggest_covers(
    job: StudioJob, wording: Wording, follows: int | None, given: Material | None = None
) -> Concepts | Remarks:
    """Three more, if the words are a wish for those of the turn that they follow. `given` stands for its words."""
    if earlier := await concepts_answered(job, follows):
        said = filter(None, [job.waiting.text, job.latest.text])
        found = Material(earlier.article, wishes=(*earlier.wishes, *said)[-WISHES:], manuscript=earlier.manuscript)
    else:
        found = given or await article_in(job)
    request = (earlier.request if earlier else Request()).then(drafting.brought_by(job))
    seen = numbered([f"{each.title}: {each.scene}" for each in earlier.concepts] if earlier else [])
    asked = call(
        "cover",
        **drafting.choices_of_look(job),
        language=job.language_name,
        article=found.article,
        reference_photos=str(len(request.photos) or ""),
        earlier_concepts=seen,
        wishes=numbered(found.wishes),
    )
    reply = await job.structure_or_remarks(Covers, asked, may_talk=job.turn.may_talk)
    if earlier and not isinstance(reply, Covers) and (reply.undo or reply.back):
        return Remarks(say=wording.earlier_concepts)
    told = followable(as_tags(reply), job.studio.styles, wording, has_more=isinstance(reply, Covers))
    look = {"style": told.style or request.style, "ratio": told.ratio or request.ratio, "photos": [*request.photos]}
    if isinstance(reply, Covers):
        story = {"language": job.language, "article": found.article, "wishes": found.wishes, "say": told.say}
        return Concepts.model_validate({"concepts": reply.concepts, "manuscript": found.manuscript} | story | look)
    if earlier and follows and not reply.elsewhere:  # their buttons stay, and must mean the new shape
        await job.store.turns.amend_outcome(follows, earlier.model_dump() | look)
    return reply


def _material_of(parts: Sequence[Part]) -> Material:
    passages = _passages_of(parts)
    documents = [part.content or "" for part in parts if part.attachment == Attachment.FILE]
    link = next(filter(None, map(_link_that_stands_for, passages)), None)
    if not link and sum(map(len, passages)) <= REMARK_LENGTH:
        link = next(filter(None, (part.link for part in parts)), None)
    longest_wish = WISH_LENGTH if documents or link else REMARK_LENGTH
    pasted = [each for each in passages if len(_LINK.sub("", each, count=1)) > longest_wish]
    if link and not documents and not pasted:
        return Material(
            link=link, wishes=tuple(filter(None, (_LINK.sub("", each, count=1).strip() for each in passages)))
        )
    pasted = pasted or ([] if documents else passages[:1])
    article, wishes = "\n".join([*pasted, *documents]), tuple(each for each in passages if each not in pasted)
    return Material(article, wishes=wishes, manuscript=_manuscript_of(parts, pasted))


def _manuscript_of(parts: Sequence[Part], pasted: Sequence[str]) -> Manuscript | None:
    """Whatever is said beside a document is no part of it, however long."""
    if files := [part for part in parts if part.attachment == Attachment.FILE]:
        return manuscripts.joined([part.manuscript or Manuscript(part.content or "") for part in files])
    if not any(part.manuscript for part in parts):
        return None
    both = zip(_passages_of(parts), _passages_of(parts, as_published=True), strict=True)
    return Manuscript("\n".join(marked for each, marked in both if each in pasted))


def _passages_of(parts: Sequence[Part], *, as_published: bool = False) -> list[str]:
    """What was typed or spoken, with the pieces of a long paste put together again."""
    passages, is_split = list[str](), False
    for part in parts:
        spoken = part.content if part.attachment == Attachment.VOICE else None
        typed = part.manuscript.text if as_published and part.manuscript else part.text
        if words := "\n".join(filter(None, [typed, spoken])):
            passages.append(f"{passages.pop()}\n{words}" if is_split else words)
        is_split = len(part.text) > SPLIT_LENGTH
    return passages


def _link_that_stands_for(passage: str) -> str | None:
    """Not one that an article cites."""
    if not (link := _LINK.search(passage)) or len(passage) - len(link[0]) > REMARK_LENGTH:
        return None
    url = link[0].rstrip(".,;:!?'")
    return url if "://" in url else f"https://{url}"


async def _behind(url: str) -> Document:
    try:
        read = await articles.read_link(url)
    except Unreadable as error:
        raise Refused(attachments.limit_passed(error) or Reason.UNREADABLE_LINK) from None
    attachments.check_length(read.text)
    return read
