"""Lays sketches out on one numbered sheet, two by two in reading order."""

import io
from collections.abc import Sequence
from contextlib import suppress

from PIL import Image, ImageDraw, ImageFont, ImageOps

from providers.pictures import FORMATS, on_white

CELL_EDGE, GUTTER = 896, 16
BADGE = 144  # about 24 px when a phone shows the sheet
PAPER, SEAL = (250, 247, 240), (169, 45, 35)


def sheet_of(photos: Sequence[bytes | None], proportion: float) -> bytes:
    """Takes the copies that are sent as photos. One that is missing or damaged leaves its numbered place bare."""
    width, height = round(CELL_EDGE * min(1, proportion)), round(CELL_EDGE / max(1, proportion))
    across, down = min(2, len(photos)), (len(photos) + 1) // 2
    sheet = Image.new("RGB", ((width + GUTTER) * across - GUTTER, (height + GUTTER) * down - GUTTER), PAPER)
    for place, photo in enumerate(photos):
        left, top = (width + GUTTER) * (place % 2), (height + GUTTER) * (place // 2)
        with suppress(OSError, SyntaxError, ValueError):
            sheet.paste(_cell(photo or b"", (width, height)), (left, top))
        _stamp(sheet, place + 1, left + GUTTER, top + GUTTER)
    sheet.save(out := io.BytesIO(), "JPEG", quality=88)
    return out.getvalue()


def _cell(photo: bytes, size: tuple[int, int]) -> Image.Image:
    with Image.open(io.BytesIO(photo), formats=FORMATS) as image:
        image.draft(None, size)
        return ImageOps.pad(on_white(image), size, Image.Resampling.BILINEAR, PAPER)


def _stamp(sheet: Image.Image, number: int, left: int, top: int) -> None:
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(BADGE * 0.75)
    pen.rounded_rectangle((left, top, left + BADGE, top + BADGE), BADGE // 6, SEAL, "white", 4)
    pen.text((left + BADGE / 2, top + BADGE / 2), str(number), "white", font, "mm", stroke_width=2)
