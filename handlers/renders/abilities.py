"""Refuses, in words, what the image host cannot do, has nothing to work from, or the disk has no room for."""

from handlers.context import admins
from handlers.context.app import App, Rules
from handlers.context.notice import Notice
from handlers.ui.catalogue import _, ngettext
from storage.records import Draft


def require_edits(app: App) -> None:
    if not app.rules.can.edits:
        raise Notice(_("This bot's image model cannot retouch a picture. Refine paints it afresh with your change."))


async def require_kept(app: App, picture_id: int) -> None:
    if not await app.store.pictures.are_kept([picture_id]):
        raise Notice(_("The original of this picture is no longer kept."))


def require_references(app: App, count: int) -> None:
    if count <= (most := app.rules.can.references):
        return
    if not most:
        raise Notice(_("This bot's image model cannot work from a photo. Please describe the picture in words."))
    text = ngettext(
        "That is over the limit of {count} reference photo for one picture.",
        "That is over the limit of {count} reference photos for one picture.",
        most,
    )
    raise Notice(text.format(count=most))


async def require_its_references(app: App, draft: Draft, source_id: int | None = None) -> None:
    if draft.retouches or source_id:
        require_edits(app)
    if source_id:
        await require_kept(app, source_id)
        return
    require_references(app, len(draft.picture_ids))
    if draft.picture_ids and not await app.store.pictures.are_kept(draft.picture_ids):
        raise Notice(_("The picture that this draft works from is no longer kept. Send it again as a photo."))


async def require_room(app: App, size: int | None = None, count: int = 1) -> None:
    """For a photo of that size, or else for pictures that are about to be bought."""

    def advice() -> str:
        return _(
            "⚠️ The bot's disk is nearly full, so it takes no pictures. Free some space, or set KEEP_ORIGINALS_DAYS."
        )

    if not await app.store.pictures.has_room(size, count):
        admins.note_trouble(app, "disk", advice)
        raise Notice(
            _("⚠️ My disk has no room for a picture, so nothing was bought or kept. The bot's admin has been told.")
        )
    if size is None:
        admins.note_mended(app, "disk")


def require_a_larger_size(rules: Rules, ratio: str) -> float:
    if not (times := rules.times_larger(ratio)):
        raise Notice(_("This bot's image model has no larger size. File sends the original."))
    return times
