"""The changes to a set that cost nothing more. Each is an edition, which Undo takes back."""

from dataclasses import replace
from itertools import takewhile, zip_longest

from prompts.structures import FEWEST_PAGES, MOST_PAGES
from storage.records import Draft, Enlargement, Plan
from storage.renders import Render
from studio import drafting, sets, versions
from studio.core import Studio
from studio.refusals import Reason, Refused


async def apply_if_free(studio: Studio, draft: Draft, change_id: int) -> bool:
    if is_free := await _is_free(studio, draft):
        await studio.store.sets.put_in_force(change_id, draft)
    return is_free


async def apply_bought(studio: Studio, draft: Draft, purchase_id: int) -> bool:
    """Once its pages have come or failed. False if it would leave a painted set with no picture at all."""
    now = await sets.version(studio.store, draft)
    if not now.painted and (await sets.present(studio, draft)).painted:
        return False
    later = [each for each in now.editions[-1:] if each.id > purchase_id]  # a revision of it may be in force already
    if not later or all(each.id != draft.id for each in await studio.store.drafts.line(later[0].plan_id)):
        await studio.store.sets.put_in_force(purchase_id, await _up_to_date(studio, draft, purchase_id))
    return True


async def crop(studio: Studio, draft: Draft, change_id: int) -> None:
    """Gives a plan in a new shape the pictures that the set has. They are cut when its files are made."""
    now = await sets.version(studio.store, draft := await _up_to_date(studio, draft, change_id))
    if not (pictures := {each.page.id: each.to_crop.id for each in now.pages if each.to_crop}):
        raise Refused(Reason.NOTHING_TO_CROP)
    if any(each.is_on_its_way for each in now.pages):
        raise Refused(Reason.PAGES_ON_THEIR_WAY)
    await studio.store.sets.put_in_force(change_id, draft, pictures)


async def put_on_its_page(studio: Studio, draft: Draft, picture: Render, change_id: int) -> Draft | None:
    """For a redo. Gives the set's plan, or None if the picture is for no page of it."""
    if isinstance(draft.subject, Enlargement) or not (found := await sets.with_the_page(studio.store, draft)):
        return None
    now, page = found
    if not page.picture or page.picture.id != picture.id:
        await studio.store.sets.put_in_force(change_id, now.draft, {page.page.id: picture.id})
    return now.draft


async def follow_back(studio: Studio, left: Draft, draft: Draft, picture: Render, change_id: int) -> Draft | None:
    """Going from one picture of a page to another takes the page along. Dropping a mere card does not."""
    if not draft.request.page_id or not (await versions.bought_for(studio.store, left)).to_show:
        return None
    return await put_on_its_page(studio, draft, picture, change_id)


async def undone_to(studio: Studio, draft: Draft) -> Draft:
    """Where Undo on a card leads. Dropping a revision leads to the set as it is now, which may have changed since."""
    earlier = await studio.draft(draft.chat_id, draft.undo_id)
    if isinstance(draft.subject, Plan) and isinstance(earlier.subject, Plan):
        present = (await sets.present(studio, earlier)).draft
        if present.id != draft.id and not await _is_free(studio, draft) and await _is_free(studio, earlier):
            return present
    return earlier


async def undo_in_words(studio: Studio, draft: Draft, turn_id: int) -> Draft | None:
    """As the closing message's Undo, if the draft is the set as it stands. Gives the draft to go to."""
    now = await sets.version(studio.store, draft)
    is_done = any(each.undone_by == turn_id for each in now.undone)  # just before a kill
    if is_done or (now.is_in_force and await studio.store.sets.undo(now.plan.set_id, now.editions[-1].id, turn_id)):
        return (await sets.present(studio, draft)).draft
    return await undone_to(studio, draft) if draft.undo_id and now.editions else None


async def go_on_from_the_set(studio: Studio, picture: Render, plan: Draft) -> None:
    """After a redo, its buyer's next words are about the set, unless they have moved on."""
    row = await studio.store.seats.get(picture.seat)
    if row.draft_id == picture.draft_id and not row.asked:
        await studio.store.seats.select(picture.seat, plan.id)


async def _is_free(studio: Studio, draft: Draft) -> bool:
    """Whether that version of a plan needs no picture that the set was not missing already."""
    now, present = await sets.version(studio.store, draft), await sets.present(studio, draft)
    is_alike = present.is_in_force and present.draft.request.ratio == draft.request.ratio
    return len(now.missing) < len(now.pages) and all(is_alike and present.page(each.page.id) for each in now.missing)


async def _up_to_date(studio: Studio, draft: Draft, new_id: int) -> Draft:
    """A card's plan, with whatever else has changed in the set since that card was made."""
    now = await sets.present(studio, draft)
    stack = sorted([*now.editions, *now.undone], key=lambda each: each.number)
    applied, line = {each.plan_id for each in stack}, await studio.store.drafts.line(draft.id)
    waiting = [*takewhile(lambda each: each.id not in applied, reversed(line))]  # it, and cards that it went on from
    since = waiting[-1].id if 0 < len(waiting) < len(line) else draft.id
    then = [each for each in stack if each.id < since < (each.undone_by or since + 1)]
    if not then or not waiting or any(each.id == new_id for each in stack):
        return draft
    before = sets.plan_of(await studio.draft(draft.chat_id, then[-1].plan_id))
    if (plan := merged(before, sets.plan_of(draft), now.plan)) == draft.subject:
        return draft
    later = replace(drafting.variant(draft, new_id, draft.seat, draft.request.ratio), subject=plan)
    await studio.store.drafts.put(later)
    return later


def merged(before: Plan, card: Plan, present: Plan) -> Plan:
    """Both went on from `before`. Where they changed the same thing, the card holds."""
    old, new = ({page.id: page for page in plan.pages} for plan in (before, present))
    # A page that is painted anew in its place, as all are for a new style, is still that page.
    absent = old.keys() - {page.id for page in card.pages} if len(card.pages) == len(before.pages) else set()
    keys = [
        was.id if was and was.id in absent and page.id not in old else page.id
        for page, was in zip_longest(card.pages, before.pages)
        if page
    ]
    pages = []
    for key, page in zip(keys, card.pages, strict=True):
        if key in old and key in new and page.caption == old[key].caption:
            page = replace(page, caption=new[key].caption)
        if key in new or key not in old or page.id != key:
            pages.append((key, page))
    if [key for key in keys if key in old] == [key for key in old if key in keys]:  # the card moved none
        in_order = iter(sorted((each for each in pages if each[0] in new), key=lambda each: list(new).index(each[0])))
        pages = [next(in_order) if each[0] in new else each for each in pages]
    for place, page in enumerate(present.pages):
        if page.id not in old and page.id not in keys:
            pages.insert(place, (page.id, page))
    if not FEWEST_PAGES <= len(pages) <= MOST_PAGES:
        return card
    title = present.title if card.title == before.title else card.title
    lacking = "".join(dict.fromkeys(card.lacking + present.lacking))
    return replace(card, title=title, pages=tuple(page for _key, page in pages), lacking=lacking)
