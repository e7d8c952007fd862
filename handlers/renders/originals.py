"""Reads stored pictures for sending, each in its turn, so that none waits in memory whole."""

import asyncio

from providers import heavy, pictures
from providers.images import Reference
from storage.store import Store


async def copy_of(store: Store, picture_id: int) -> Reference | None:
    """The caller closes its file. None if the picture is no longer kept."""
    async with heavy.turn(await store.pictures.size_of(picture_id)):
        if not (picture := await store.pictures.get(picture_id)):
            return None
        header = await asyncio.to_thread(pictures.identify, picture.data)
        return Reference(await heavy.set_aside(picture.data), header.format, picture.edit_state)


async def photo_of(store: Store, picture_id: int) -> bytes | None:
    """None if the picture is no longer kept, is damaged, or is too large to convert."""
    try:
        if photo := await _light_photo_of(store, picture_id):
            return photo
        if original := await copy_of(store, picture_id):
            with original.file:
                return await pictures.heavy_photo(original.file)
    except (ValueError, MemoryError, TimeoutError):
        pass
    return None


async def _light_photo_of(store: Store, picture_id: int) -> bytes | None:
    if not heavy.is_light(size := await store.pictures.size_of(picture_id)):
        return None
    async with heavy.turn(size):
        picture = await store.pictures.get(picture_id)
        return await pictures.light_photo(picture.data) if picture else None
