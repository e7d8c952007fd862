"""What Cover and Illustrate share: taking up the offer under an article, and asking for one that is missing."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel

from handlers.context.job import Job
from handlers.context.visit import PressVisit
from handlers.conversation import turns
from handlers.ui.catalogue import _
from handlers.ui.causes import why_it_is_refused
from storage.records import Opening
from studio import offers
from studio.articles import material_in
from studio.drafting import brought_by
from studio.offers import TakenUp
from studio.refusals import Reason, Refused
from studio.words import says_try_again

Found = TypeVar("Found")
READING_SECONDS = 15  # after that, the file's own turn goes on and answers it


class NoArticle(BaseModel):
    question: str
    was_unreadable: bool = False


async def accept_offer(visit: PressVisit, opening: Opening) -> None:
    turn = await visit.turn()
    await let_files_arrive(visit)
    taken = await offers.offer_in(visit.studio, turn, visit.id)
    opening = replace(opening, parent_id=taken.draft_id)
    await begin_with(visit, opening, taken, once=visit.press.data, language=turn.language)


async def let_files_arrive(visit: PressVisit) -> None:
    """A photo or a voice note that was sent just before a press can be taken up only once it is read."""
    with suppress(TimeoutError):
        async with asyncio.timeout(READING_SECONDS):
            while unread := [
                job.reading for job in visit.app.jobs.values() if job.seat == visit.seat and not job.reading.done()
            ]:
                visit.acknowledge(_("Thinking…"))
                await asyncio.wait(unread)


async def begin_with(visit: PressVisit, opening: Opening, taken: TakenUp, *, once: str, language: str) -> None:
    opening = replace(opening, request=opening.request.then(taken.request))
    await turns.begin(visit, opening, taken.parts, once=once, language=language)
    visit.acknowledge(_("Thinking…"))
    if taken.unanswered:
        await turns.cancel(visit, only=taken.unanswered)


async def ask_again(job: Job, missing: NoArticle, opening: Opening) -> None:
    """All that came with the article that could not be read waits for the next."""
    found = material_in(job)
    wishes = tuple(each for each in found.wishes if not says_try_again(each))
    request = replace(brought_by(job).without_words, text=found.link or "", wishes=wishes)
    await job.ask(missing.question, replace(opening, request=request, wants_an_article=missing.was_unreadable))


async def or_a_question(needs_an_article: Awaitable[Found]) -> Found | NoArticle:
    try:
        return await needs_an_article
    except Refused as refused:
        is_the_links_fault = refused.reason not in (Reason.NO_ARTICLE, Reason.TEXT_TOO_LONG)
        advice = " " + _("Please paste the article's text.") if is_the_links_fault else ""
        return NoArticle(
            question=why_it_is_refused(refused) + advice, was_unreadable=refused.reason != Reason.NO_ARTICLE
        )
