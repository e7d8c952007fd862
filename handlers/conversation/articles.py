"""What Cover and Illustrate share: taking up the offer under an article, and asking for one that is missing."""

from collections.abc import Awaitable
from typing import TypeVar

from pydantic import BaseModel

from handlers.context.visit import PressVisit
from handlers.conversation import turns
from handlers.ui.catalogue import _
from handlers.ui.causes import why_it_is_refused
from storage.records import Opening
from studio import articles
from studio.refusals import Reason, Refused

Found = TypeVar("Found")


class NoArticle(BaseModel):
    question: str


async def accept_offer(visit: PressVisit, opening: Opening) -> None:
    turn = await articles.offered_by(visit.store, await visit.turn())
    await turns.begin(visit, opening, articles.part_for(turn, visit.id), once=visit.press.data, language=turn.language)
    visit.acknowledge(_("Thinking…"))


async def or_a_question(needs_an_article: Awaitable[Found]) -> Found | NoArticle:
    try:
        return await needs_an_article
    except Refused as refused:
        is_the_links_fault = refused.reason not in (Reason.NO_ARTICLE, Reason.TEXT_TOO_LONG)
        advice = " " + _("Please paste the article's text.") if is_the_links_fault else ""
        return NoArticle(question=why_it_is_refused(refused) + advice)
