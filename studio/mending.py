"""The changes to a set that cost nothing more. Each is an edition, which Undo takes back."""

from storage.records import Draft
from storage.renders import Large, Render
from studio import sets, versions
from studio.core import Studio
from studio.refusals import Reason, Refused


async def apply_if_free(studio: Studio, draft: Draft, change_id: int) -> bool:
    """Puts a version of a plan in force, if it needs no picture that the set was not lacking already."""
    now, present = await sets.version(studio.store, draft), await sets.present(studio, draft)
    is_alike = present.is_in_force and present.draft.request.ratio == draft.request.ratio
    lacking = [each for each in now.pages if not each.picture and not each.is_on_its_way]
    if len(lacking) == len(now.pages) or not all(is_alike and present.page(each.page.id) for each in lacking):
        return False
    await studio.store.sets.put_in_force(change_id, draft)
    return True


async def apply_bought(studio: Studio, draft: Draft, purchase_id: int) -> None:
    """Once its pages have come or failed. A revision of it that was applied while they were painted stays."""
    later = [each for each in (await sets.version(studio.store, draft)).editions[-1:] if each.id > purchase_id]
    if not later or all(each.id != draft.id for each in await studio.store.drafts.line(later[0].plan_id)):
        await studio.store.sets.put_in_force(purchase_id, draft)


async def crop(studio: Studio, draft: Draft, change_id: int) -> None:
    """Gives a plan in a new shape the pictures that the set has. They are cut when its files are made."""
    now = await sets.version(studio.store, draft)
    if not (pictures := {each.page.id: each.to_crop.id for each in now.pages if each.to_crop}):
        raise Refused(Reason.NOTHING_TO_CROP)
    if any(each.is_on_its_way for each in now.pages):
        raise Refused(Reason.PAGES_ON_THEIR_WAY)
    await studio.store.sets.put_in_force(change_id, draft, pictures)


async def put_on_its_page(studio: Studio, draft: Draft, picture: Render, change_id: int) -> Draft | None:
    """For a redo. Gives the set's plan, or None if the picture is for no page of it."""
    if isinstance(picture.kind, Large) or not (found := await sets.with_the_page(studio.store, draft)):
        return None
    now, page = found
    if not page.picture or page.picture.id != picture.id:
        await studio.store.sets.put_in_force(change_id, now.draft, {page.page.id: picture.id})
    return now.draft


async def follow_back(studio: Studio, left: Draft, draft: Draft, change_id: int) -> Draft | None:
    """Going back from the picture that a page uses takes the page along."""
    if not (found := await sets.with_the_page(studio.store, left)) or draft.request.page_id != left.request.page_id:
        return None
    used, earlier = found[1].drawn, (await versions.bought_for(studio.store, draft)).to_show
    if not (used and earlier and used.turn_id == left.turn_id != draft.turn_id):
        return None
    return await put_on_its_page(studio, draft, earlier, change_id)


async def undo_in_words(studio: Studio, draft: Draft, turn_id: int) -> Draft | None:
    """As the closing message's Undo, if the draft is the set as it stands. Gives the plan that is then in force."""
    now = await sets.version(studio.store, draft)
    is_done = any(each.undone_by == turn_id for each in now.undone)  # just before a kill
    if is_done or (now.is_in_force and await studio.store.sets.undo(now.plan.set_id, now.editions[-1].id, turn_id)):
        return (await sets.present(studio, draft)).draft
    return None


async def go_on_from_the_set(studio: Studio, picture: Render, plan: Draft) -> None:
    """After a redo, its buyer's next words are about the set, unless they have moved on."""
    row = await studio.store.seats.get(picture.seat)
    if row.draft_id == picture.draft_id and not row.asked:
        await studio.store.seats.select(picture.seat, plan.id)
