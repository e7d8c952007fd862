"""Turns that are answered in words and make no draft. The writer is reminded of the last ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel

from prompts import writer
from storage.records import Draft, Opening, Request, Turn
from studio.jobs import StudioJob

REMEMBERED = 2


class Answer(BaseModel):
    """The stored outcome of such a turn."""

    said: str
    say: str
    offers: list[str]
    draft_id: int | None  # that was talked about
    # Asked for before there was a draft, or for what is offered.
    ratio: str = ""
    style: str = ""
    is_new: bool = False  # the person has turned from that draft, and not yet said to what

    @property
    def offers_an_article(self) -> bool:
        return bool({"cover", "illustrate"} & {*self.offers})

    @property
    def exchange(self) -> str:
        return writer.exchange(self.said, self.say)


@dataclass(frozen=True)
class Talk:
    answer: Answer
    next_words: Opening


@dataclass(frozen=True)
class Recent:
    idea_id: int | None = None  # before there is a draft, the first turn of the talk stands for the idea
    exchanges: Sequence[str] = ()
    answered: str | None = None  # the one that the present request follows


def answer_of(turn: Turn) -> Answer | None:
    return Answer.model_validate(turn.outcome) if "said" in (turn.outcome or {}) else None


async def recent(job: StudioJob, parent: Draft | None) -> Recent:
    turn_id = job.opening.answer_id
    turn = await job.store.turns.get(job.seat.chat_id, turn_id) if turn_id else None
    if not (idea_id := parent.root_id if parent else turn and turn.idea_id):
        return Recent()
    latest = [Answer.model_validate(each) for each in await job.store.turns.talk_about(idea_id, REMEMBERED)]
    # Words that reply to the card, and not to the answer under it, follow that answer too.
    under_the_card = [answer for answer in latest if parent and answer.draft_id == parent.id]
    answered = Answer.model_validate(turn.outcome) if turn else next(reversed(under_the_card), None)
    if answered and answered not in latest:
        latest = [*latest, answered][-REMEMBERED:]
    return Recent(idea_id, [answer.exchange for answer in latest], answered.exchange if answered else None)


async def close_with(job: StudioJob, answer: Answer, held: Opening, idea_id: int | None) -> Talk:
    """The next words go on from the same draft, with the photos and failed words that `held` holds."""
    card_id = await job.store.cards.message_of(answer.draft_id, held.card_id) if answer.draft_id else None
    next_words = replace(held, card_id=card_id or held.card_id, answer_id=job.turn.id, wants_an_article=False)
    if answer.is_new and not answer.offers:
        next_words = Opening(request=Request(photos=held.request.photos), answer_id=job.turn.id)
    if not next_words.parent_id:
        next_words = replace(next_words, ratio=answer.ratio or held.ratio, style=answer.style or held.style)
    job.turn = replace(job.turn, idea_id=idea_id or job.turn.id)
    await job.close(answer.model_dump(), next_words)
    return Talk(answer, next_words)


async def offer_a_cover(job: StudioJob, say: str) -> Talk:
    """Answers a link or a document that came with no command. The writer hears of it as its own answer."""
    row = await job.store.seats.get(job.seat)
    draft_id = row.draft_id if row.is_fresh else None
    draft = await job.store.drafts.get(job.seat.chat_id, draft_id) if draft_id else None
    answer = Answer(said=job.request.text[: writer.EXCHANGE_LENGTH], say=say, offers=["cover"], draft_id=draft_id)
    talk = await close_with(job, answer, Opening(parent_id=draft_id), draft.root_id if draft else None)
    asked = (await job.store.seats.get(job.seat)).asked
    if not (asked and asked.is_question):  # this turn ran aside, so closing it left the seat as it was
        await job.store.seats.expect(job.seat, talk.next_words, unless_moved_on=True)
    return talk
