"""An anchor is a picture that the image model is shown, so that another comes out matching it."""

from handlers.context.app import App
from storage.records import Draft


async def anchor_of(app: App, draft: Draft) -> int | None:
    """The picture that the draft is to match, if the image model can be shown it."""
    if not draft.anchor_id or draft.retouches or not has_room_for_an_anchor(app, draft):
        return None
    anchor_id = await app.store.pages.in_place_of(draft.anchor_id) if draft.page_id else draft.anchor_id
    return anchor_id if await app.store.pictures.are_kept([anchor_id]) else None


def has_room_for_an_anchor(app: App, draft: Draft) -> bool:
    return app.rules.can.edits and len(draft.picture_ids) < app.rules.can.references


async def can_match(app: App, draft: Draft) -> bool:
    if draft.anchor_id and not draft.retouches and not draft.enlarges:
        return bool(await anchor_of(app, draft))
    return not draft.plan or has_room_for_an_anchor(app, draft)
