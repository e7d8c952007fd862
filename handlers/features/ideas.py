"""Ideas: one question about what a request leaves open, with three answers to tap."""

from dataclasses import replace

from handlers.context import cards
from handlers.context.job import Job
from handlers.context.notice import AlreadyDone
from handlers.context.purpose import Purpose, outcome_of
from handlers.context.visit import PressVisit
from handlers.conversation import turns
from handlers.ui.buttons import Action, button, grid
from handlers.ui.catalogue import _
from handlers.ui.messenger import Content
from prompts.structures import Ideas
from storage.records import Opening, Part
from studio import writing
from studio.conversation import as_shown_now


class ForIdeas(Purpose):
    kind = "ideas"
    is_aside = True


async def ask_for_ideas(visit: PressVisit) -> None:
    source = await cards.behind(visit)
    draft = await visit.draft(source.parent_id)
    if any(job.opening.kind == ForIdeas.kind and job.opening.parent_id == draft.id for job in visit.app.jobs.values()):
        raise AlreadyDone
    await turns.begin(visit, replace(ForIdeas().opening(draft.id), card_id=source.card_id), language=draft.language)
    visit.acknowledge(_("Thinking…"))


async def suggest(job: Job) -> None:
    ideas = await job.once(lambda: writing.suggest_ideas(job), Ideas)
    answers = [button(answer, Action.IDEA, job.turn.id, number) for number, answer in enumerate(ideas.answers)]
    # This button also makes a reply to the question refine the draft.
    own_words = button(_("✏️ Something else"), Action.REFINE, job.opening.parent_id or 0, job.opening.card_id or "")
    await job.show(Content(f"💡 {ideas.question}", grid([*answers, own_words], across=1)))


async def pick(visit: PressVisit) -> None:
    turn = await visit.turn()
    ideas = outcome_of(turn, Ideas)
    answer = visit.chosen(ideas.answers if ideas else [])
    card_id = None if visit.is_from_former_chat else turn.opening.card_id
    opening = await as_shown_now(visit.store, turn.chat_id, Opening(parent_id=turn.opening.parent_id, card_id=card_id))
    await turns.begin(visit, opening, Part(visit.id, answer), once=visit.press.data, language=turn.language)
