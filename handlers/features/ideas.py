"""Ideas: one question about what a request leaves open, with three answers to tap."""

from dataclasses import replace

from handlers.context import cards
from handlers.context.job import Job
from handlers.context.notice import AlreadyDone, Gone
from handlers.context.purpose import Purpose, outcome_of
from handlers.context.visit import PressVisit
from handlers.conversation import drafts, turns
from handlers.ui.buttons import Action, button, grid
from handlers.ui.catalogue import _
from handlers.ui.messenger import Content
from handlers.ui.text import SAY_LENGTH, paragraphs
from prompts.structures import Ideas
from storage.records import Opening, Part
from studio import follow_ups
from studio.conversation import as_shown_now
from studio.following import as_tags, followable
from studio.words import clip


class ForIdeas(Purpose):
    kind = "ideas"
    is_aside = True


async def ask_for_ideas(visit: PressVisit) -> None:
    source = await cards.behind(visit)
    draft = await visit.draft(source.parent_id)
    if any(job.opening.kind == ForIdeas.kind and job.opening.parent_id == draft.id for job in visit.app.jobs.values()):
        raise AlreadyDone
    await cards.close_more(visit)
    await turns.begin(visit, replace(ForIdeas().opening(draft.id), card_id=source.card_id), language=draft.language)
    visit.acknowledge(_("Thinking…"))


async def suggest(job: Job) -> None:
    ideas = None if job.has_written else outcome_of(job.turn, Ideas) or await follow_ups.suggest_ideas(job)
    if not isinstance(ideas, Ideas):
        await drafts.write(job, ideas)
        return
    told = followable(as_tags(ideas), job.studio.styles, drafts.wording(), has_more=True)
    await job.close(ideas.model_dump() | {"say": told.say, "style": told.style, "ratio": told.ratio})
    answers = [button(answer, Action.IDEA, job.turn.id, number) for number, answer in enumerate(ideas.answers)]
    # This button also makes a reply to the question refine the draft.
    own_words = button(_("✏️ Something else"), Action.REFINE, job.opening.parent_id or 0, job.opening.card_id or "")
    text = paragraphs(clip(told.say, SAY_LENGTH), f"💡 {ideas.question}")
    await job.show(Content(text, grid([*answers, own_words], across=1)))


async def pick(visit: PressVisit) -> None:
    turn = await visit.turn()
    if not (ideas := outcome_of(turn, Ideas)):
        raise Gone
    answer = visit.chosen(ideas.answers)
    card_id = None if visit.is_from_former_chat else turn.opening.card_id
    opening = await as_shown_now(visit.store, turn.chat_id, Opening(parent_id=turn.opening.parent_id, card_id=card_id))
    opening = replace(opening, style=ideas.style or None, ratio=ideas.ratio or None)
    await turns.begin(visit, opening, Part(visit.id, answer), once=visit.press.data, language=turn.language)
