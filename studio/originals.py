"""Reads stored pictures for sending, each in its turn, so that none waits in memory whole."""

import asyncio
from collections.abc import Awaitable, Sequence

from providers import cutting, heavy, pictures
from providers.image_apis.base import Reference, proportion
from providers.pictures import PHOTO_EDGE
from providers.sheets import CELL_EDGE, sheet_of
from storage.pictures import Picture
from storage.renders import Large, Render, Sketches
from storage.store import Store
from studio.refusals import Reason, Refused

AHEAD, UNCONVERTED = 20, 6  # the first is a set's worth


async def copy_of(store: Store, picture_id: int, *, is_uncut: bool = False) -> Reference | None:
    """The caller closes its file. None if the picture is no longer kept."""
    if not (size := await store.pictures.size_of(picture_id, is_uncut=is_uncut)):
        return None
    async with heavy.turn(size):
        if not (picture := await store.pictures.get(picture_id, is_uncut=is_uncut)):
            return None
        header = await asyncio.to_thread(pictures.identify, picture.data)
        return Reference(await heavy.set_aside(picture.data), header.format, picture.edit_state)


async def crop_of(store: Store, picture_id: int, ratio: str) -> Reference:
    """The part with the most drawing in it, of all that the host painted. The caller closes its file."""
    uncut_size = await store.pictures.size_of(picture_id, is_uncut=True)
    async with heavy.turn(uncut_size or await store.pictures.size_of(picture_id)):
        if not (picture := await store.pictures.get(picture_id, is_uncut=bool(uncut_size))):
            raise Refused(Reason.PICTURE_NOT_KEPT)
        if not (cut := await _unless_it_fails(cutting.cut(picture.data, proportion(ratio)))):
            raise Refused(Reason.TOO_LARGE_TO_CROP)
        return Reference(await heavy.set_aside(cut), pictures.identify(cut).format)


class SmallCopies:
    """Makes the copies that are sent as photos, and sheets of them."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._ahead: dict[int, asyncio.Task[bytes | None]] = {}

    def start_on(self, render: Render, picture: Picture) -> None:
        """For a picture that is still being stored, which takes about half as long."""
        finished = [each for each, task in self._ahead.items() if task.done()]
        if len(self._ahead) >= AHEAD and finished:
            del self._ahead[finished[0]]
        has_room = len(self._ahead) < AHEAD and sum(not task.done() for task in self._ahead.values()) < UNCONVERTED
        if not isinstance(render.kind, Large) and heavy.is_light(len(picture.data)) and has_room:
            light = pictures.light_photo(picture.data, CELL_EDGE if isinstance(render.kind, Sketches) else PHOTO_EDGE)
            self._ahead[picture.id] = asyncio.create_task(_unless_it_fails(light))

    async def of(self, picture_id: int, edge: int = PHOTO_EDGE) -> bytes | None:
        """None if the picture is no longer kept, is damaged, or is too large to convert."""
        light = self._ahead.pop(picture_id, None) or _unless_it_fails(_light_photo_of(self._store, picture_id, edge))
        return await light or await _unless_it_fails(_heavy_photo_of(self._store, picture_id, edge))

    def forget(self, picture_id: int) -> None:
        self._ahead.pop(picture_id, None)

    async def sheet_of(self, sketch_ids: Sequence[int], ratio: str) -> bytes:
        cells = await asyncio.gather(*(self.of(each, CELL_EDGE) for each in sketch_ids))
        return await pictures.converting(sheet_of, cells, proportion(ratio))


async def _unless_it_fails(converting: Awaitable[bytes | None]) -> bytes | None:
    try:
        return await converting
    except pictures.FAILURES:
        return None


async def _light_photo_of(store: Store, picture_id: int, edge: int) -> bytes | None:
    if not heavy.is_light(size := await store.pictures.size_of(picture_id)):
        return None
    async with heavy.turn(size):
        picture = await store.pictures.get(picture_id)
        return await pictures.light_photo(picture.data, edge) if picture else None


async def _heavy_photo_of(store: Store, picture_id: int, edge: int) -> bytes | None:
    if not (original := await copy_of(store, picture_id)):
        return None
    with original.file:
        return await heavy.run(pictures.shrunk, original.file, edge)
