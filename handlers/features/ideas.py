"""Ideas: one question about what a request leaves open, with three answers to tap."""

from dataclasses import replace

from handlers.context import cards
from handlers.context.job import Job, running_jobs
from handlers.context.notice import AlreadyDone, Gone
from handlers.context.purpose import Purpose, outcome_of
from handlers.context.visit import PressVisit
from handlers.conversation import turns
from handlers.ui.buttons import Action, button, grid
from handlers.ui.catalogue import _
from handlers.ui.language import english_name
from handlers.ui.messenger import Content
from prompts import messages
from prompts.structures import Ideas
from storage.records import Opening, Part


class ForIdeas(Purpose):
    kind = "ideas"
    is_aside = True


async def ask_for_ideas(visit: PressVisit) -> None:
    source = await cards.behind(visit)
    draft = await visit.draft(source.parent_id)
    if any(job.opening.kind == ForIdeas.kind and job.opening.parent_id == draft.id for job in running_jobs(visit.app)):
        raise AlreadyDone
    await turns.begin(visit, replace(ForIdeas().opening(draft.id), card_id=source.card_id), language=draft.language)
    visit.acknowledge(_("Thinking…"))


async def suggest(job: Job) -> None:
    draft_id = job.opening.parent_id or 0

    async def think() -> Ideas:
        if not (draft := await job.store.drafts.get(job.seat.chat_id, draft_id)):
            raise Gone
        lineage = await job.store.drafts.lineage(draft)
        call = messages.suggest_ideas(lineage.intent, lineage.requests_since, draft.scene, english_name(job.language))
        return await job.structure(Ideas, call)

    ideas = await job.once(think, Ideas)
    answers = [button(answer, Action.IDEA, job.turn.id, number) for number, answer in enumerate(ideas.answers)]
    # This button also makes a reply to the question refine the draft.
    own_words = button(_("✏️ Something else"), Action.REFINE, draft_id, job.opening.card_id or "")
    await job.show(Content(f"💡 {ideas.question}", grid([*answers, own_words], across=1)))


async def pick(visit: PressVisit) -> None:
    turn = await visit.turn()
    ideas = outcome_of(turn, Ideas)
    answer = visit.chosen(ideas.answers if ideas else [])
    asked_about = Opening(
        parent_id=turn.opening.parent_id, card_id=None if visit.is_from_former_chat else turn.opening.card_id
    )
    opening = await cards.as_shown_now(visit.app, turn.chat_id, asked_about)
    await turns.begin(visit, opening, Part(visit.id, answer), once=visit.press.data, language=turn.language)
