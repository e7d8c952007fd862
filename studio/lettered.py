"""Gives pictures as people are shown them. Lettering is set on the clean picture each time that one is sent."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from providers import heavy, lettering, pictures, typesetting
from providers.image_apis.base import Reference
from storage.records import Draft, Lettering
from storage.renders import Lettered, Render, Sketches
from storage.store import Store
from studio import language, originals
from studio.refusals import Reason, Refused


@dataclass(frozen=True)
class Letterer:
    store: Store
    fonts_dir: Path | None = None

    async def draft_of(self, picture_id: int, chat_id: int) -> Draft | None:
        """The one whose lettering that picture has. None if it has none."""
        render = await self.store.renders.get(chat_id, picture_id)
        if not render or isinstance(render.kind, Sketches):
            return None
        draft = await self.store.drafts.get(chat_id, render.draft_id)
        if not draft or not draft.request.lettering:
            return None
        return draft if isinstance(render.kind, Lettered) else without_moves(draft)

    async def file_of(self, picture_id: int, chat_id: int, ratio: str | None = None) -> Reference | None:
        """What that picture shows, at full size. The caller closes its file."""
        return await self.file_with(picture_id, await self.draft_of(picture_id, chat_id), ratio)

    async def file_with(self, picture_id: int, draft: Draft | None, ratio: str | None = None) -> Reference | None:
        """With that draft's lettering, and cut first if there is a ratio."""
        store = self.store
        clean = await (originals.crop_of(store, picture_id, ratio) if ratio else originals.copy_of(store, picture_id))
        if not clean or not draft or not draft.request.lettering:
            return clean
        with clean.file:
            try:
                data = await lettering.lettered(clean.file, self._words_of(without_moves(draft) if ratio else draft))
            except pictures.FAILURES:
                raise Refused(Reason.TOO_LARGE_TO_LETTER) from None
        return Reference(await heavy.set_aside(data), clean.format)

    async def photo_of(self, render: Render, small_copies: originals.SmallCopies) -> bytes | None:
        """The copy to send. None if the picture is no longer kept, or cannot be converted or lettered."""
        if not (draft := await self.draft_of(render.id, render.chat_id)):
            return await small_copies.of(render.id)
        small_copies.forget(render.id)
        if clean := await originals.copy_of(self.store, render.id):
            with clean.file, suppress(*pictures.FAILURES):
                return await lettering.lettered(clean.file, self._words_of(draft), pictures.PHOTO_EDGE)
        return None

    def _words_of(self, draft: Draft) -> lettering.Words:
        given = draft.request.lettering or Lettering()
        title, inscription, seal = (
            typesetting.passage(each, language.of_words(each, draft.language) or draft.language) if each else None
            for each in (given.title, given.inscription, given.seal)
        )
        places = given.title_place, given.inscription_place
        return lettering.Words(title, inscription, seal, *places, given.moves, str(self.fonts_dir or ""))


def without_moves(draft: Draft) -> Draft:
    """For another picture, on which the best place is another."""
    given = draft.request.lettering
    return replace(draft, request=replace(draft.request, lettering=given and replace(given, moves=0)))
