"""Turns that are answered in words and make no card. The writer is reminded of the last ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from handlers.context import cards
from handlers.context.job import Job
from handlers.context.purpose import outcome_of
from handlers.conversation.purposes import Answer, ForPrompt
from handlers.ui import faces
from handlers.ui.buttons import Action, button, keyboard
from handlers.ui.catalogue import _
from handlers.ui.messenger import Content
from handlers.ui.text import MESSAGE_LENGTH, clip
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


async def answer(job: Job, given: Answer, next_words: Opening) -> None:
    """The next words go on from the same draft, with any photos and failed words that this turn held."""
    draft_id = given.draft_id
    card_id = await cards.id_of_card(job.app, draft_id, job.opening.card_id) if draft_id else None
    offers = [faces.cover_button(job.turn.id)] if "cover" in given.offers else []
    if "ideas" in given.offers and draft_id:
        offers.append(button(_("💡 Ideas"), Action.IDEAS, draft_id, card_id or ""))
    text = clip(given.say, MESSAGE_LENGTH) or _("This button will help:")
    opening = replace(next_words, card_id=card_id, subject=next_words.subject | {"answers": job.turn.id})
    await job.show_as_question(Content(text, keyboard(offers) if offers else None), opening)
