"""Ideas: one question about what a request leaves open, with three answers to tap."""

from handlers.context.job import Job
from handlers.context.notice import AlreadyDone, Gone
from handlers.context.visit import PressVisit
from handlers.conversation import turns
from handlers.conversation.drafting import recap_of
from handlers.ui.buttons import Action, button, grid
from handlers.ui.catalogue import _
from handlers.ui.language import english_name
from handlers.ui.messenger import Content
from prompts import messages
from prompts.structures import Ideas
from storage.records import Json, Opening, Part

KIND = "ideas"


async def ask_for_ideas(visit: PressVisit) -> None:
    draft = await visit.draft()
    if any(job.opening.kind == KIND and job.opening.parent_id == draft.id for job in visit.app.jobs.values()):
        raise AlreadyDone
    await turns.begin(visit, Opening(KIND, draft.id, aside=True))
    visit.acknowledge(_("Thinking…"))


async def suggest(job: Job) -> None:
    draft_id = job.opening.parent_id or 0

    async def think() -> Json:
        if not (draft := await job.store.drafts.get(job.seat.chat_id, draft_id)):
            raise Gone
        call = messages.suggest_ideas(await recap_of(job.store, draft), english_name(job.language))
        return (await job.structure(Ideas, call)).model_dump()

    ideas = Ideas(**await job.outcome(think))
    answers = [button(answer, Action.IDEA, job.turn.id, number) for number, answer in enumerate(ideas.answers)]
    own_words = button(
        _("✏️ Something else"), Action.REFINE, draft_id
    )  # which also makes a reply to this refine the draft
    await job.show(Content(f"💡 {ideas.question}", grid([*answers, own_words], across=1)))


async def pick(visit: PressVisit) -> None:
    turn = await visit.turn()
    answer = visit.chosen((turn.outcome or {}).get("answers", []))
    opening = Opening(parent_id=turn.opening.parent_id)
    await turns.begin(visit, opening, Part(visit.id, answer), once=visit.press.data)
