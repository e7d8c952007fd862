"""/cover: from an article to three concepts to a card."""

from pydantic import Field

from handlers.context.job import Job
from handlers.context.purpose import Purpose, outcome_of
from handlers.context.visit import MessageVisit, PressVisit
from handlers.conversation import articles, turns, writing
from handlers.conversation.articles import AboutAnArticle, NoArticle
from handlers.conversation.meaning import number_in, plain
from handlers.conversation.parts import part_of
from handlers.conversation.purposes import ForPrompt
from handlers.ui.buttons import Action, button, grid
from handlers.ui.catalogue import _
from handlers.ui.language import english_name
from handlers.ui.messenger import Content
from handlers.ui.text import bold, italic, lines, paragraphs
from prompts import messages
from prompts.structures import Concept, Covers
from storage.records import Attachment, Part

WISH_LENGTH = 500  # in answer to concepts; with more, the message is another article
WISHES = 10


class ForCover(Purpose):
    kind = "cover"
    follows: int | None = None  # the turn whose concepts these words answer


class Concepts(Covers, AboutAnArticle):
    language: str
    wishes: list[str] = Field(default=[])


async def cover(visit: MessageVisit) -> None:
    part = part_of(visit, with_quoted=True)
    if part.text or part.attachment:
        await turns.begin(visit, ForCover().opening(), part)
    else:
        await visit.ask(articles.ask_for_article(), ForCover().opening())


async def accept_offer(visit: PressVisit) -> None:
    await articles.accept_offer(visit, ForCover().opening())


async def suggest(job: Job) -> None:
    earlier = await _answered(job)
    choice, _break, more = job.request.text.partition("\n")
    if earlier and (concept := _named(choice, earlier)):
        job.request.text = f"{concept.scene}\n{more}".strip()
        job.opening = ForPrompt(article=ForCover.of(job.opening).follows).added_to(job.opening)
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
        _("Pick one to see its prompt, or tell me what you would rather have. To leave it, send /cancel."),
    )
    choices = [button(f"{number + 1}. {each.title}", Action.CONCEPT, job.turn.id, number) for number, each in concepts]
    await job.expect(opening := ForCover(follows=job.turn.id).opening())
    await job.show_as_question(Content(text, grid(choices, across=1)), opening)


async def pick(visit: PressVisit) -> None:
    offered = outcome_of(await visit.turn(), Concepts)
    concept = visit.chosen(offered.concepts if offered else [])
    await turns.begin(
        visit,
        ForPrompt(article=visit.press.id).opening(),
        Part(visit.id, concept.scene),
        once=visit.press.data,
        language=offered.language if offered else None,
    )


async def _answered(job: Job) -> Concepts | None:
    """The concepts that these words are about. None if the words are another article."""
    turn_id = ForCover.of(job.opening).follows
    has_file = any(part.attachment == Attachment.FILE for part in job.turn.parts)
    if not turn_id or has_file or len(job.request.text) > WISH_LENGTH or articles.link_in(job):
        return None
    turn = await job.store.turns.get(job.seat.chat_id, turn_id)
    return outcome_of(turn, Concepts) if turn and job.request.text else None


def _named(words: str, offered: Concepts) -> Concept | None:
    number = number_in(words)
    named = (
        each for place, each in enumerate(offered.concepts, 1) if place == number or plain(words) == plain(each.title)
    )
    return next(named, None)


async def _think(job: Job, earlier: Concepts | None) -> Concepts | NoArticle:
    if earlier:
        article, wishes = earlier.article, [*earlier.wishes, job.request.text][-WISHES:]
    elif isinstance(found := await articles.article_in(job), NoArticle):
        return found
    else:
        article = found.text if articles.link_in(job) else job.request.text  # a document's caption may be its title
        wishes = [found.remark] if found.remark else []
        job.speak_as(article)
    seen = [f"{each.title}: {each.scene}" for each in earlier.concepts] if earlier else []
    covers = await job.structure(Covers, messages.suggest_covers(article, english_name(job.language), seen, wishes))
    return Concepts(concepts=covers.concepts, language=job.language, article=article, wishes=wishes)
