"""Refuses, in words, what the image host cannot do or has nothing to work from."""

from handlers.context.app import App
from handlers.context.notice import Notice
from handlers.ui.catalogue import _, ngettext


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
