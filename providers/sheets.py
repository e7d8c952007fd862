"""Lays sketches out on one numbered sheet, two by two in reading order."""

import io
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from PIL import Image, ImageDraw, ImageFont, ImageOps

from providers.pictures import FORMATS, on_white

CELL_EDGE, GUTTER = 896, 16
BADGE = 144  # about 24 px when a phone shows the sheet
PAPER, SEAL = (250, 247, 240), (169, 45, 35)


def sheet_of(photos: Sequence[bytes | None], proportion: float) -> bytes:
    """Takes copies that fit a cell. One that is missing or damaged leaves its numbered place bare."""
    width, height = round(CELL_EDGE * min(1, proportion)), round(CELL_EDGE / max(1, proportion))
    across, down = min(2, len(photos)), (len(photos) + 1) // 2
    sheet = Image.new("RGB", ((width + GUTTER) * across - GUTTER, (height + GUTTER) * down - GUTTER), PAPER)
    for place, photo in enumerate(photos):
        left, top = (width + GUTTER) * (place % 2), (height + GUTTER) * (place // 2)
        with suppress(OSError, SyntaxError, ValueError):
            sheet.paste(_cell(photo or b"", (width, height)), (left, top))
        sheet.paste(badge := _badge(place + 1), (left + GUTTER, top + GUTTER), badge)
    sheet.save(out := io.BytesIO(), "JPEG", quality=88)
    return out.getvalue()


def _cell(photo: bytes, size: tuple[int, int]) -> Image.Image:
    with Image.open(io.BytesIO(photo), formats=FORMATS) as image:
        return ImageOps.pad(on_white(image), size, Image.Resampling.BILINEAR, PAPER)


@cache
def _badge(number: int) -> Image.Image:
    pen = ImageDraw.Draw(badge := Image.new("RGBA", (BADGE, BADGE)))
    pen.rounded_rectangle((0, 0, BADGE - 1, BADGE - 1), BADGE // 6, SEAL, "white", 4)
    pen.text((BADGE / 2, BADGE / 2), str(number), "white", ImageFont.load_default(BADGE * 0.75), "mm", stroke_width=2)
    return badge
