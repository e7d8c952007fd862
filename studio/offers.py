"""What a button takes up from the talk around it: the article that it is about, and each wish and photo beside that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import takewhile

from storage.records import IDS_PER_SECOND, IDS_PER_UPDATE, Attachment, Part, Request, Seat, Turn, TurnState
from storage.renders import Render
from studio import articles, drafting
from studio.core import Studio
from studio.talk import answer_of

JUST_BEFORE_SECONDS = 120  # the time to say what a file is for, and then to find it
AT_ONCE_SECONDS = 10


@dataclass(frozen=True)
class TakenUp:
    request: Request
    unanswered: Sequence[int] = ()  # turns whose words it holds, and which need no answer of their own any more
    parts: Sequence[Part] = ()
    draft_id: int | None = None  # that the words may be about


async def offer_in(studio: Studio, offering: Turn, press_id: int) -> TakenUp:
    """For Cover and Illustrate under that turn's answer."""
    turn = await _with_the_article(studio, offering)
    about = offered.draft_id if (offered := answer_of(turn)) else None
    request, draft_id = Request(), None
    if turn.opening.parent_id:
        parent = await studio.draft(turn.chat_id, turn.opening.parent_id)
        request = Request(style=parent.request.style, ratio=parent.request.ratio)
        if _is_a_wish(turn) and not (offered and offered.is_new):  # as in "a book about him"
            lasting = await drafting.matching_request(studio, parent, None)
            request, draft_id = replace(lasting, article_id=None), parent.id
        if parent.request.article_id:  # a cover's shape is its own
            request = replace(request, ratio="")
    earlier = await _wishes_before(studio, turn, about)
    later = await _wishes_after(studio, turn.seat, turn.id, press_id, about)
    for each in (*earlier, turn, *later):
        request = request.then(replace(_asked_in(each), wishes=()) if each is turn else _asked_in(each))
    parts, _photos = copies_of(turn.parts[turn.failed_parts :], press_id)
    return TakenUp(request, _unanswered(later), parts, draft_id)


async def said_under(studio: Studio, picture: Render, presser: Seat, press_id: int) -> TakenUp:
    """The wishes that a person sent between a picture and their press on it."""
    return _taking_up(await _wishes_after(studio, presser, picture.id, press_id, picture.draft_id))


async def said_to(studio: Studio, concepts: Turn, press_id: int) -> TakenUp:
    """Anyone's words and photos for those concepts that have had no answer."""
    later = await studio.store.turns.nearest(concepts.seat, concepts.id, press_id)
    is_for_them = (each for each in later if each.opening.subject.get("follows") == concepts.id and _is_a_wish(each))
    return _taking_up([each for each in is_for_them if not each.outcome and not _made_a_card(each)])


def copies_of(parts: Sequence[Part], first_id: int) -> tuple[list[Part], tuple[int, ...]]:
    """For another turn. The photos that are stored already are given apart, so that they are stored only once."""
    stored = tuple(each.id for each in parts if each.attachment == Attachment.PHOTO and each.content is not None)
    left = [replace(each, attachment=None, source=None) if each.id in stored else each for each in parts]
    if len(left) > IDS_PER_UPDATE:
        left = [Part(0, Request.of(left).text, link=next(filter(None, (each.link for each in left)), None))]
    return [replace(each, id=key, album=None) for key, each in enumerate(left, first_id)], stored


async def _with_the_article(studio: Studio, turn: Turn) -> Turn:
    """An offer that was repeated after a "yes" is still about what came before."""
    while turn.opening.answer_id and _is_a_wish(turn):
        earlier = await studio.store.turns.get(turn.chat_id, turn.opening.answer_id)
        if not earlier or not (answer := answer_of(earlier)) or not answer.offers_an_article:
            break
        turn = earlier
    return turn


async def _wishes_before(studio: Studio, turn: Turn, about: int | None) -> list[Turn]:
    """Its sender's talk, and what was still unanswered when it came."""

    def is_beside_it(before: Turn) -> bool:
        was_unanswered = before.id > max(about or 0, turn.id - AT_ONCE_SECONDS * IDS_PER_SECOND)
        return before.may_talk and _is_a_wish(before) and bool(answer_of(before) or was_unanswered)

    earlier = await studio.store.turns.nearest(turn.seat, turn.id, turn.id - JUST_BEFORE_SECONDS * IDS_PER_SECOND)
    return [*takewhile(is_beside_it, (each for each in earlier if each.seat == turn.seat))][::-1]


async def _wishes_after(studio: Studio, owner: Seat, after: int, press_id: int, about: int | None) -> list[Turn]:
    """Anyone's answers, and the owner's talk until they turn to an article or a picture that is not draft `about`."""
    wishes, has_turned_away = list[Turn](), False
    for turn in await studio.store.turns.nearest(owner, after, press_id):
        taken, is_a_wish = [each.id for each in wishes], turn.may_talk and _is_a_wish(turn)
        if is_a_wish and turn.opening.answer_id in (after, *taken):
            wishes.append(turn)
        elif turn.seat == owner and (turn.may_talk or turn.opening.is_for_a_prompt):
            is_a_fresh_photo = (
                Request.of(turn.parts).photos and press_id - turn.id < JUST_BEFORE_SECONDS * IDS_PER_SECOND
            )
            is_on_another_draft = turn.opening.parent_id not in (None, about, *taken)
            has_turned_away |= not is_a_wish or is_on_another_draft or (_made_a_card(turn) and not is_a_fresh_photo)
            if not has_turned_away:
                wishes.append(turn)
    return wishes


def _made_a_card(turn: Turn) -> bool:
    return (
        turn.state not in (TurnState.OPEN, TurnState.FAILED) and not turn.outcome and bool(Request.of(turn.parts).text)
    )


def _taking_up(wishes: Sequence[Turn]) -> TakenUp:
    return TakenUp(reduce(Request.then, map(_asked_in, wishes), Request()), _unanswered(wishes))


def _is_a_wish(turn: Turn) -> bool:
    return not articles.is_an_article(turn.parts, articles.REMARK_LENGTH)


def _asked_in(turn: Turn) -> Request:
    own, answer = Request.of(turn.parts), answer_of(turn)
    stored = copies_of(turn.parts, 0)[1]
    look = turn.opening.look.then(Request(style=answer.style, ratio=answer.ratio) if answer else Request())
    return replace(look, wishes=(own.text,) if own.text else (), photos=turn.opening.request.photos + stored)


def _unanswered(turns: Sequence[Turn]) -> list[int]:
    """One whose file is still being fetched is left to go on."""
    is_read = [each for each in turns if all(not part.attachment or part.content is not None for part in each.parts)]
    return [each.id for each in is_read if each.state == TurnState.OPEN]
