"""/cover: from an article to three concepts to a card."""

from dataclasses import replace

from handlers.context.job import Job
from handlers.context.notice import Gone
from handlers.context.purpose import Purpose, outcome_of
from handlers.context.visit import MessageVisit, PressVisit
from handlers.conversation import articles, drafts, turns
from handlers.conversation.articles import NoArticle
from handlers.conversation.parts import part_of
from handlers.ui.buttons import Action, button, grid
from handlers.ui.catalogue import _
from handlers.ui.causes import why_it_is_refused
from handlers.ui.messenger import Content
from handlers.ui.text import SAY_LENGTH, bold, italic, lines, paragraphs
from prompts.structures import Remarks
from storage.records import Opening, Part, Request
from studio import offers
from studio.articles import Concepts, concepts_answered, suggest_covers
from studio.refusals import Reason, Refused
from studio.words import clip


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
        picked = Request(f"{concept.scene}\n{more}".strip(), job.request.heard, photos=job.request.photos)
        job.ask_for_a_card(replace(earlier.request, article_id=follows).then(picked))
        job.speak(earlier.language)
        await drafts.write(job)
        return
    if job.has_written or (earlier and not job.request.text):  # a photo alone waits for its words
        await drafts.write(job)
        return
    outcome: Remarks | NoArticle | None = outcome_of(job.turn, Concepts) or outcome_of(job.turn, NoArticle)
    if not outcome:
        outcome = await articles.or_a_question(suggest_covers(job, drafts.wording(), follows))
    match outcome:
        case Concepts():
            await job.close(outcome.model_dump())
            await _show(job, outcome)
        case NoArticle():
            await job.close(outcome.model_dump())
            await articles.ask_again(job, outcome, ForCover().opening())
        case Remarks():
            await drafts.write(job, outcome)


async def pick(visit: PressVisit) -> None:
    if not (offered := outcome_of(turn := await visit.turn(), Concepts)):
        raise Gone
    await articles.let_files_arrive(visit)
    taken = await offers.said_to(visit.studio, turn, visit.id)
    words = "\n".join([visit.chosen(offered.concepts).scene, *taken.request.wishes])
    taken = replace(taken, request=replace(taken.request, wishes=()), parts=[Part(visit.id, words)])
    opening = Opening(request=replace(offered.request, article_id=visit.press.id))
    await articles.begin_with(visit, opening, taken, once=visit.press.data, language=offered.language)


async def _show(job: Job, offered: Concepts) -> None:
    job.speak(offered.language)
    concepts = list(enumerate(offered.concepts))
    text = paragraphs(
        clip(offered.say, SAY_LENGTH),
        *(
            lines(bold(f"{number + 1}. {each.title}"), each.scene, italic(clip(each.why, SAY_LENGTH)))
            for number, each in concepts
        ),
        _("Pick one to see its prompt, or tell me what you would rather have."),
    )
    choices = [button(f"{number + 1}. {each.title}", Action.CONCEPT, job.turn.id, number) for number, each in concepts]
    await job.expect(opening := ForCover(follows=job.turn.id).opening())
    await job.show_as_question(Content(text, grid(choices, across=1)), opening)
