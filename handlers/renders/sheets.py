"""Brings people their sketches, as one numbered sheet."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from handlers.context.app import SKETCHES, App
from handlers.renders import captions
from handlers.renders.delivery import Uploads, address_of, mark_told
from handlers.renders.originals import Photos
from handlers.ui.catalogue import _
from handlers.ui.messenger import Address, Content, Undeliverable
from handlers.ui.pacer import Rank
from handlers.ui.picture_faces import sheet_keyboard
from handlers.ui.text import lines, paragraphs
from providers import pictures
from providers.image_apis.base import proportion
from providers.sheets import CELL_EDGE, sheet_of
from storage.records import FRUITLESS, PAINTED, Draft, Render


def sketches_in(renders: Sequence[Render]) -> list[int]:
    """One that came late is last, so that the others keep their numbers."""
    in_order = sorted(renders, key=lambda render: (not render.told, render.told_after or 0, render.id))
    return [picture_id for render in in_order if render.state in PAINTED for picture_id in render.picture_ids]


async def deliver(app: App, draft: Draft, untold: Sequence[Render]) -> None:
    """A sketch that comes after it was given up on brings the sheet again, with all that there are."""
    if not (renders := await app.store.ledger.of_purchase(untold[0].purchase_id)):
        return
    first, picture_ids = renders[0], sketches_in(renders)
    caption = Content(await _words(app, renders), sheet_keyboard(first, picture_ids, app.rules.sketches_count_as))
    async with app.state(Uploads).place_for(first.chat_id):
        photos = await asyncio.gather(*(app.state(Photos).of(app.store, each, CELL_EDGE) for each in picture_ids))
        sheet = await pictures.converting(sheet_of, photos, proportion(draft.ratio))
        was_sent = await _send(app, address_of(first), sheet, caption)
    await mark_told(app, untold, was_shown=was_sent)


async def _words(app: App, renders: Sequence[Render]) -> str:
    first, came = renders[0], len(sketches_in(renders))
    if first.quality:
        advice = _("Press a sketch's button to have it painted in full. That uses one picture.")
    else:
        advice = _("These are finished pictures. Take any of them at no further cost.")
    failed = [render for render in renders if render.state in FRUITLESS]
    shortfall = _("Only {count} of {asked} came.").format(count=came, asked=SKETCHES) if came < SKETCHES else None
    missing = lines(shortfall, captions.why_none_came(failed) if failed else None)
    return paragraphs(advice, missing, await captions.count_left(app, first))


async def _send(app: App, address: Address, sheet: bytes, caption: Content) -> bool:
    """As a photo, or else as a file."""
    with suppress(Undeliverable):
        return bool(await app.messenger.send_photo(address, sheet, caption, rank=Rank.CARD))
    with suppress(Undeliverable):
        return bool(await app.messenger.send_document(address, "sketches.jpg", sheet, caption, rank=Rank.CARD))
    with suppress(Undeliverable):
        await app.messenger.send(
            address, Content(_("⚠️ The sketches are ready, but I may not send photos here. /export has them."))
        )
    return False
