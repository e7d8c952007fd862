"""Tells what a picture's bytes are, and shrinks them to what a service takes."""

import asyncio
import io
import struct
import warnings
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from math import ceil
from typing import IO, Any, TypeVar

from PIL import Image, ImageOps, PngImagePlugin

from providers import heavy
from providers.metadata import without_metadata

Converted = TypeVar("Converted")

FORMATS = ("PNG", "JPEG", "WEBP")
SHRUNK_EDGE = 2048
PROGRESSIVE_PIXELS = 16_000_000  # such a JPEG is held whole while it is decoded, at up to 8 bytes a pixel
MOST_PIXELS = 50_000_000
LIGHT_PIXELS = 2048 * 2048  # more are decoded in a child process
LIGHT_REFERENCE_BYTES = 2 * 2**20
PHOTO_EDGE = 2560  # Telegram keeps no more of a photo
_SAVING: dict[str, dict[str, Any]] = {"JPEG": {"quality": 90, "comment": ""}, "WEBP": {"quality": 82, "method": 2}}
FAILURES = (ValueError, MemoryError, TimeoutError, OSError, SyntaxError)  # of converting one, here or in a child

# Few at a time and off the event loop: a decoded picture takes four bytes a pixel.
_converter = ThreadPoolExecutor(max_workers=2, thread_name_prefix="pictures")
warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # callers check the size before decoding
PngImagePlugin.MAX_TEXT_MEMORY = 4 * 2**20  # even a header holds packed text


class TooManyPixels(ValueError):
    pass


@dataclass(frozen=True)
class Header:
    format: str
    width: int
    height: int
    has_exif: bool
    is_progressive: bool
    is_deep_grey: bool  # with 16 bits a pixel, which many readers take for white

    @property
    def pixels(self) -> int:
        return self.width * self.height

    @property
    def is_light(self) -> bool:
        """Whether it may be decoded in this process."""
        return self.pixels <= LIGHT_PIXELS and not self.is_progressive


def identify(data: bytes) -> Header:
    """Reads only the header. Raises ValueError if this is no PNG, JPEG or WebP."""
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            kind = "jpeg" if image.format == "MPO" else str(image.format).lower()  # phones write MPO into .jpg
            traits = "exif" in image.info, "progressive" in image.info, image.mode.startswith("I")
            return Header(kind, image.width, image.height, *traits)
    except Image.DecompressionBombError as error:
        raise TooManyPixels from error
    except OSError as error:
        raise ValueError("not a PNG, JPEG or WebP picture") from error


def checked(data: bytes) -> Header:
    """Like `identify`, and raises TooManyPixels."""
    if (header := identify(data)).pixels > MOST_PIXELS:
        raise TooManyPixels
    return header


@asynccontextmanager
async def reference_in(file: IO[bytes]) -> AsyncIterator[bytes]:
    """A photo without what tells where it was taken, held in its turn. Raises as `heavy.run` does.

    A camera's JPEG is also set upright and shrunk, if it can be decoded in bounded memory.
    """
    if (size := heavy.size_of(file)) <= LIGHT_REFERENCE_BYTES:
        async with heavy.turn(size):
            if reference := await asyncio.to_thread(_light_reference, file.read()):
                yield reference
                return
    async with heavy.turn():
        yield await heavy.run(_reference, file)


async def converting(work: Callable[..., Converted], *arguments: object) -> Converted:
    """For pictures that are known to be of an ordinary size."""
    return await asyncio.get_running_loop().run_in_executor(_converter, work, *arguments)


async def light_photo(data: bytes, edge: int = PHOTO_EDGE) -> bytes | None:
    """As much of a picture as Telegram would keep, or None if that takes a child process. Raises ValueError."""
    return await converting(_light_photo, data, edge)


async def shrink(file: IO[bytes], edge: int, kind: str) -> bytes:
    return await convert(shrunk, file, edge, kind)


async def convert(work: Callable[..., bytes], file: IO[bytes], *arguments: str | float) -> bytes:
    """In a thread if the picture is of an ordinary size, and else in a child. Raises as `heavy.run` does."""
    if heavy.is_light(size := heavy.size_of(file)):
        async with heavy.turn(size):
            if (await converting(identify, data := file.read())).is_light:
                return await converting(work, io.BytesIO(data), *arguments)
    return await heavy.run(work, file, *arguments)


def _light_photo(data: bytes, edge: int) -> bytes | None:
    header = identify(data)
    if len(data) <= heavy.SMALL_BYTES and max(header.width, header.height) <= edge and not header.is_deep_grey:
        return data
    return shrunk(io.BytesIO(data), edge) if header.is_light else None


def _light_reference(data: bytes) -> bytes | None:
    """None for one that has to be decoded: even a small JPEG can be made to take minutes."""
    return None if _is_shrunk(checked(data)) else _reference(io.BytesIO(data))


def _reference(file: IO[bytes]) -> bytes:
    header = checked(data := file.read())
    return shrunk(io.BytesIO(data), SHRUNK_EDGE) if _is_shrunk(header) else without_metadata(data, header.format)


def _is_shrunk(header: Header) -> bool:
    is_from_a_camera = header.has_exif or max(header.width, header.height) > SHRUNK_EDGE * 2
    is_decodable = not header.is_progressive or header.pixels <= PROGRESSIVE_PIXELS
    return header.is_deep_grey or (header.format == "jpeg" and is_from_a_camera and is_decodable)


def shrunk(file: IO[bytes], edge: int, kind: str = "JPEG") -> bytes:
    """Upright, and with no metadata."""
    try:
        with Image.open(file, formats=FORMATS) as opened:
            image = in_eight_bits(opened)
            scale = edge / max(image.size)
            image.draft(None, (ceil(image.width * scale), ceil(image.height * scale)))  # JPEG: decode at reduced size
            image.thumbnail((edge, edge), reducing_gap=1)
            ImageOps.exif_transpose(image, in_place=True)
            out = io.BytesIO()
            on_white(image).save(out, kind, **_SAVING[kind])
            return out.getvalue()
    except (OSError, SyntaxError, TypeError, struct.error) as error:  # all but the first are from damaged EXIF
        raise ValueError("a damaged picture") from error


def in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow would clip a 16-bit grey, and not scale it."""
    return image.point(lambda grey: grey / 257).convert("L") if image.mode.startswith("I") else image


def on_white(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
