"""Cuts a picture to another shape, at its full size and in its own format."""

import asyncio
import io
from collections.abc import Callable
from itertools import accumulate
from typing import IO

from PIL import Image, ImageChops, ImageFilter, ImageStat

from providers import heavy
from providers.pictures import FORMATS, converting, identify, on_white

STUDY_EDGE = 256
GRAIN = 12  # of 255: paper varies this much with nothing drawn on it
NEARLY_AS_GOOD = 0.995


async def middle_of(data: bytes, proportion: float) -> bytes:
    """`proportion` is width over height. Raises as `heavy.run` does."""
    return await _cut_with(_middle, data, proportion)


async def most_drawn_part_of(data: bytes, proportion: float) -> bytes:
    return await _cut_with(_most_drawn, data, proportion)


async def _cut_with(cutter: Callable[[IO[bytes], str], bytes], data: bytes, proportion: float) -> bytes:
    if (await asyncio.to_thread(identify, data)).is_light:
        return await converting(cutter, io.BytesIO(data), str(proportion))
    return await heavy.run(cutter, io.BytesIO(data), str(proportion))


def _middle(file: IO[bytes], proportion: str) -> bytes:
    return _cut(file, float(proportion), lambda _image, _is_across, _kept: 0.5)


def _most_drawn(file: IO[bytes], proportion: str) -> bytes:
    return _cut(file, float(proportion), _place_of_most_drawing)


def _cut(file: IO[bytes], proportion: float, place_in: Callable[[Image.Image, bool, float], float]) -> bytes:
    """`place_in` says how much of what is cut away goes from the left or the top."""
    with Image.open(file, formats=FORMATS) as image:
        width = max(1, min(image.width, round(image.height * proportion)))
        height = max(1, min(image.height, round(image.width / proportion)))
        place = place_in(image, width < image.width, width * height / (image.width * image.height))
        left, top, out = round((image.width - width) * place), round((image.height - height) * place), io.BytesIO()
        image.crop((left, top, left + width, top + height)).save(out, image.format, quality=95, compress_level=1)
        return out.getvalue()


def _place_of_most_drawing(image: Image.Image, is_across: bool, kept: float) -> float:
    """Drawing is whatever differs from the paper, light or dark, and above all what has edges."""
    study = on_white(image.resize((STUDY_EDGE, STUDY_EDGE), reducing_gap=1)).convert("L")
    paper = Image.new("L", study.size, ImageStat.Stat(study).median[0])
    edges = ImageChops.difference(study, study.filter(ImageFilter.BoxBlur(3)))
    drawing = ImageChops.add(ImageChops.difference(study, paper), edges, offset=-GRAIN).convert("F")
    strips = drawing.resize((STUDY_EDGE, 1) if is_across else (1, STUDY_EDGE), Image.Resampling.BOX)
    sums, span = [0, *accumulate(memoryview(strips.tobytes()).cast("f"))], round(STUDY_EDGE * kept)
    held = [after - before for before, after in zip(sums, sums[span:], strict=False)]
    best = [start for start, amount in enumerate(held) if amount >= max(held) * NEARLY_AS_GOOD]
    return best[len(best) // 2] / (len(held) - 1) if len(held) > 1 else 0.5  # which centres a drawing that fits
