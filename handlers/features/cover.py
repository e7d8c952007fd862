"""/cover: from an article to three concepts to a card."""

import re
import unicodedata
from collections.abc import Sequence

from pydantic import BaseModel, Field

from handlers.context.job import Job, Request
from handlers.context.notice import Notice
from handlers.context.purpose import Purpose, outcome_of
from handlers.context.visit import MessageVisit, PressVisit
from handlers.conversation import turns, writing
from handlers.conversation.parts import check_length, part_of, too_complex, too_large, too_slow
from handlers.conversation.purposes import Answer, ForPrompt
from handlers.ui.buttons import Action, button, grid
from handlers.ui.catalogue import _
from handlers.ui.language import english_name
from handlers.ui.messenger import Content
from handlers.ui.text import bold, italic, lines, paragraphs
from prompts import messages
from prompts.structures import Concept, Covers
from providers import articles, documents
from storage.records import Attachment, Opening, Part, Turn

REMARK_LENGTH = 200  # a title or a remark; with more, the message is itself the article
WISH_LENGTH = 500  # in answer to concepts; with more, the message is another article
WISHES = 10
_NUMBERS = ("1|1st|one|first|一", "2|2nd|two|second|二", "3|3rd|three|third|三")
_LINK = re.compile(
    r'https?://(?:[^\s<>"()，。；！？、（）“”「」【】]|\([^\s()]*\))+'  # brackets are part of it only in pairs
    r"|^(?:[a-z0-9-]+\.)+[a-z]{2,}(?:/\S*)?$",
    re.IGNORECASE,
)


class ForCover(Purpose):
    kind = "cover"
    follows: int | None = None  # the turn whose concepts these words answer


class Concepts(Covers):
    language: str
    article: str = ""
    wishes: list[str] = Field(default=[])


class NoArticle(BaseModel):
    question: str


async def cover(visit: MessageVisit) -> None:
    part = part_of(visit, with_quoted=True)
    if part.text or part.attachment:
        await turns.begin(visit, ForCover().opening(), part)
    else:
        await visit.ask(_ask_for_article(), ForCover().opening())


async def accept_offer(visit: PressVisit) -> None:
    turn = await visit.turn()
    # An offer that was repeated after a "yes" is still about what came before.
    while earlier := await _offer_before(visit, turn):
        turn = earlier
    parts = turn.parts[turn.failed_parts :]
    article = Part(visit.id, Request.of(parts).text, link=_hidden_link(parts))
    await turns.begin(visit, ForCover().opening(), article, once=visit.press.data, language=turn.language)
    visit.acknowledge(_("Thinking…"))


async def suggest(job: Job) -> None:
    earlier = await _answered(job)
    choice, _break, more = job.request.text.partition("\n")
    if earlier and (concept := _named(choice, earlier)):
        job.request.text = f"{concept.scene}\n{more}".strip()
        job.speak(earlier.language)
        await writing.write(job)
        return
    outcome = await job.once(lambda: _think(job, earlier), Concepts, NoArticle)
    if isinstance(outcome, NoArticle):
        await job.ask(outcome.question, ForCover().opening())
        return
    job.speak(outcome.language)
    concepts = list(enumerate(outcome.concepts))
    text = paragraphs(
        *(lines(bold(f"{number + 1}. {each.title}"), each.scene, italic(each.why)) for number, each in concepts),
        _("Pick one to see its prompt, or tell me what you would rather have. /cancel leaves them."),
    )
    choices = [button(f"{number + 1}. {each.title}", Action.CONCEPT, job.turn.id, number) for number, each in concepts]
    await job.expect(opening := ForCover(follows=job.turn.id).opening())
    await job.show_as_question(Content(text, grid(choices, across=1)), opening)


async def pick(visit: PressVisit) -> None:
    offered = outcome_of(await visit.turn(), Concepts)
    concept = visit.chosen(offered.concepts if offered else [])
    await turns.begin(
        visit,
        Opening(),
        Part(visit.id, concept.scene),
        once=visit.press.data,
        language=offered.language if offered else None,
    )


async def _offer_before(visit: PressVisit, turn: Turn) -> Turn | None:
    words, earlier_id = Request.of(turn.parts).text, ForPrompt.of(turn.opening).answers
    if not earlier_id or len(words) > REMARK_LENGTH or _LINK.search(words) or _hidden_link(turn.parts):
        return None
    earlier = await visit.store.turns.get(turn.chat_id, earlier_id)
    answer = outcome_of(earlier, Answer) if earlier else None
    return earlier if answer and "cover" in answer.offers else None


async def _answered(job: Job) -> Concepts | None:
    """The concepts that these words are about. None if the words are another article."""
    turn_id = ForCover.of(job.opening).follows
    has_file = any(part.attachment == Attachment.FILE for part in job.turn.parts)
    if not turn_id or has_file or len(job.request.text) > WISH_LENGTH or _link_in(job):
        return None
    turn = await job.store.turns.get(job.seat.chat_id, turn_id)
    return outcome_of(turn, Concepts) if turn and job.request.text else None


def _named(words: str, offered: Concepts) -> Concept | None:
    typed = unicodedata.normalize("NFKC", words).casefold().strip(" .!)。")
    for concept, names in zip(offered.concepts, _NUMBERS, strict=True):
        if (
            re.fullmatch(rf"(?:the |number |no\.? ?|#|第)?(?:{names})(?: one|个|号)?", typed)
            or typed == concept.title.casefold()
        ):
            return concept
    return None


async def _think(job: Job, earlier: Concepts | None) -> Concepts | NoArticle:
    if earlier:
        article, wishes = earlier.article, [*earlier.wishes, job.request.text][-WISHES:]
    elif isinstance(found := await _article(job), NoArticle):
        return found
    else:
        article, wishes = found, []
        job.speak_as(article)
    seen = [f"{each.title}: {each.scene}" for each in earlier.concepts] if earlier else []
    covers = await job.structure(Covers, messages.suggest_covers(article, english_name(job.language), seen, wishes))
    return Concepts(concepts=covers.concepts, language=job.language, article=article, wishes=wishes)


async def _article(job: Job) -> str | NoArticle:
    if not (url := _link_in(job)):
        return job.request.text or NoArticle(question=_ask_for_article())
    try:
        article = await articles.read_link(url)
        check_length(article)
        return article
    except Notice as too_long:
        return NoArticle(question=too_long.text)
    except documents.TooLarge:
        cause = too_large(Attachment.FILE).text
    except documents.TooSlow:
        cause = too_slow().text
    except documents.TooComplex:
        cause = too_complex().text
    except documents.Unreadable:
        cause = _("I could not read that link.")
    return NoArticle(question=cause + " " + _("Please paste the article's text."))


def _link_in(job: Job) -> str | None:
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


def _ask_for_article() -> str:
    return _("Send me the article: paste it, forward it, or send a link or a document.")
