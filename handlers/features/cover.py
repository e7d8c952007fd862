"""/cover: from an article to three concepts to a card."""

from dataclasses import replace

from handlers.context.job import Job
from handlers.context.purpose import Purpose, outcome_of
from handlers.context.visit import MessageVisit, PressVisit
from handlers.conversation import articles, drafts, turns
from handlers.conversation.articles import NoArticle
from handlers.conversation.parts import part_of
from handlers.ui.buttons import Action, button, grid
from handlers.ui.catalogue import _
from handlers.ui.causes import why_it_is_refused
from handlers.ui.messenger import Content
from handlers.ui.text import bold, italic, lines, paragraphs
from storage.records import Opening, Part, Request
from studio.articles import Concepts, concepts_answered, suggest_covers
from studio.refusals import Reason, Refused


class ForCover(Purpose):
    kind = "cover"
    follows: int | None = None  # the turn whose concepts these words answer


async def cover(visit: MessageVisit) -> None:
    question = why_it_is_refused(Refused(Reason.NO_ARTICLE))
    await turns.begin_or_ask(visit, ForCover().opening(), part_of(visit, with_quoted=True), question)


async def accept_offer(visit: PressVisit) -> None:
    await articles.accept_offer(visit, ForCover().opening())


async def suggest(job: Job) -> None:
    follows = ForCover.of(job.opening).follows
    earlier = await concepts_answered(job, follows)
    choice, _break, more = job.request.text.partition("\n")
    if earlier and (concept := earlier.named(choice)):
        job.request = replace(job.request, text=f"{concept.scene}\n{more}".strip(), article_id=follows)
        job.speak(earlier.language)
        await drafts.write(job)
        return
    outcome = await job.once(lambda: articles.or_a_question(suggest_covers(job, earlier)), Concepts, NoArticle)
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
    concept, language = visit.chosen(offered.concepts if offered else []), offered.language if offered else None
    opening = Opening(request=Request(article_id=visit.press.id))
    await turns.begin(visit, opening, Part(visit.id, concept.scene), once=visit.press.data, language=language)
