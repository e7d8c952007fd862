"""Turns that are answered in words and make no card. The writer is reminded of the last ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from handlers.context import cards
from handlers.context.job import Job
from handlers.context.purpose import outcome_of
from handlers.conversation.purposes import Answer, ForPrompt, is_question
from handlers.ui import faces
from handlers.ui.buttons import Action, button, grid
from handlers.ui.catalogue import _
from handlers.ui.messenger import Content
from handlers.ui.text import MESSAGE_LENGTH, clip
from prompts import writer
from storage.records import Draft, Opening

REMEMBERED = 2


@dataclass(frozen=True)
class Recent:
    idea_id: int | None = None  # before there is a draft, the first turn of the talk stands for the idea
    exchanges: Sequence[str] = ()
    answered: str | None = None  # the one that the present request follows


NOTHING = Recent()


async def recent(job: Job, parent: Draft | None) -> Recent:
    turn_id = ForPrompt.of(job.opening).answers
    turn = await job.store.turns.get(job.seat.chat_id, turn_id) if turn_id else None
    if not (idea_id := parent.root_id if parent else turn and turn.idea_id):
        return NOTHING
    latest = [Answer.model_validate(each) for each in await job.store.turns.talk_about(idea_id, REMEMBERED)]
    # Words that reply to the card, and not to the answer under it, follow that answer too.
    under_the_card = [answer for answer in latest if parent and answer.draft_id == parent.id]
    answered = outcome_of(turn, Answer) if turn else next(reversed(under_the_card), None)
    if answered and answered not in latest:
        latest = [*latest, answered][-REMEMBERED:]
    return Recent(idea_id, [answer.exchange for answer in latest], answered.exchange if answered else None)


async def answer(job: Job, given: Answer, held: Opening, idea_id: int | None) -> None:
    """The next words go on from the same draft, with the photos and failed words that `held` holds."""
    card_id = await cards.id_of_card(job.app, given.draft_id, held.card_id) if given.draft_id else None
    held = replace(held, card_id=card_id or held.card_id, ratio=given.ratio or held.ratio)
    next_words = ForPrompt(answers=job.turn.id).added_to(held)
    job.turn = replace(job.turn, idea_id=idea_id or job.turn.id)
    await job.close(given.model_dump(), next_words)
    if job.opening.aside and not is_question((await job.store.seats.standing(job.seat)).asked):  # it held no seat
        await job.expect(next_words)
    offers = faces.article_buttons(job.turn.id, given.offers)
    if "ideas" in given.offers and given.draft_id:
        offers.append(button(_("💡 Ideas"), Action.IDEAS, given.draft_id, card_id or ""))
    if "sketches" in given.offers and given.draft_id:
        offers.append(faces.sketches_button(given.draft_id, job.app.rules.sketches_count_as))
    text = clip(given.say, MESSAGE_LENGTH) or _("This button will help:")
    await job.show_as_question(Content(text, grid(offers, across=2) if offers else None), next_words)


async def offer_a_cover(job: Job) -> None:
    """Answers a link or a document that came with no command. The writer hears of it as its own answer."""
    standing = await job.store.seats.standing(job.seat)
    draft_id = standing.draft_id if standing.is_fresh else None
    draft = await job.store.drafts.get(job.seat.chat_id, draft_id) if draft_id else None
    said, say = job.request.text[: writer.EXCHANGE_LENGTH], _("Shall I find cover ideas for this, or illustrate it?")
    given = Answer(said=said, say=say, offers=["cover"], draft_id=draft_id)
    await answer(job, given, Opening(parent_id=draft_id), draft.root_id if draft else None)
