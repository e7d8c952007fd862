"""Tells what a picture's bytes are, and shrinks them to what a service takes."""

import asyncio
import io
import struct
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from math import ceil

from PIL import Image, ImageOps

from providers.metadata import without_metadata

FORMATS = ("PNG", "JPEG", "WEBP")
SHRUNK_EDGE = 2048
PROGRESSIVE_PIXELS = 16_000_000  # such a JPEG is held whole while it is decoded, at up to 8 bytes a pixel

# One at a time and off the event loop: a decoded picture can take hundreds of megabytes.
_converter = ThreadPoolExecutor(max_workers=1, thread_name_prefix="pictures")
warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # callers check the size before decoding


class TooManyPixels(ValueError):
    pass


@dataclass(frozen=True)
class Header:
    format: str
    width: int
    height: int
    has_exif: bool
    is_progressive: bool


def identify(data: bytes) -> Header:
    """Reads only the header. Raises ValueError if this is no PNG, JPEG or WebP."""
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            kind = "jpeg" if image.format == "MPO" else str(image.format).lower()  # phones write MPO into .jpg
            return Header(kind, image.width, image.height, "exif" in image.info, "progressive" in image.info)
    except Image.DecompressionBombError as error:
        raise TooManyPixels from error
    except OSError as error:
        raise ValueError("not a PNG, JPEG or WebP picture") from error


def file_name(data: bytes, stem: str) -> str:
    return f"{stem}.{identify(data).format}"


def as_upload(data: bytes, stem: str) -> tuple[str, bytes, str]:
    return file_name(data, stem), data, f"image/{identify(data).format}"


async def shrink(data: bytes) -> bytes:
    """An upright JPEG of modest size, with no metadata. Raises ValueError if the picture is damaged."""
    return await asyncio.get_running_loop().run_in_executor(_converter, _shrink, data)


async def as_reference(data: bytes) -> bytes:
    """A photo without what tells where it was taken. Raises ValueError if it is cut off or damaged.

    A camera's JPEG is also set upright and shrunk, if it can be decoded in bounded memory.
    """
    header = identify(data)
    is_from_a_camera = header.format == "jpeg" and (
        header.has_exif or max(header.width, header.height) > SHRUNK_EDGE * 2
    )
    if is_from_a_camera and not (header.is_progressive and header.width * header.height > PROGRESSIVE_PIXELS):
        return await shrink(data)
    return await asyncio.get_running_loop().run_in_executor(_converter, without_metadata, data, header.format)


def _shrink(data: bytes) -> bytes:
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            scale = SHRUNK_EDGE / max(image.size)
            image.draft(None, (ceil(image.width * scale), ceil(image.height * scale)))  # JPEG: decode at reduced size
            image.thumbnail((SHRUNK_EDGE, SHRUNK_EDGE), reducing_gap=1)
            ImageOps.exif_transpose(image, in_place=True)
            out = io.BytesIO()
            _on_white(image).save(out, "JPEG", quality=90, comment="")
            return out.getvalue()
    except (OSError, SyntaxError, TypeError, struct.error) as error:  # all but the first are from damaged EXIF
        raise ValueError("a damaged picture") from error


def _on_white(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
