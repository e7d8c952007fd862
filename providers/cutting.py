"""Cuts a picture to another shape, at its full size and in its own format."""

import asyncio
import io
from itertools import accumulate
from typing import IO

from PIL import Image, ImageChops, ImageFilter, ImageStat

from providers import heavy
from providers.pictures import FORMATS, converting, identify, in_eight_bits, on_white

STUDY_EDGE = 256
GRAIN = 12  # of 255: paper varies this much with nothing drawn on it
NEARLY_AS_GOOD = 0.995


async def cut(data: bytes, proportion: float) -> bytes:
    """To that width over height, around the most drawing. Raises as `heavy.run` does."""
    run = converting if (await asyncio.to_thread(identify, data)).is_light else heavy.run
    return await run(_cut, io.BytesIO(data), proportion)


def _cut(file: IO[bytes], proportion: float) -> bytes:
    with Image.open(file, formats=FORMATS) as image:
        width = max(1, min(image.width, round(image.height * proportion)))
        height = max(1, min(image.height, round(image.width / proportion)))
        kept = width * height / (image.width * image.height)
        place = _place_of_most_drawing(image, width < image.width, kept)
        left, top, out = round((image.width - width) * place), round((image.height - height) * place), io.BytesIO()
        image.crop((left, top, left + width, top + height)).save(out, image.format, quality=95, compress_level=1)
        return out.getvalue()


def _place_of_most_drawing(image: Image.Image, is_across: bool, kept: float) -> float:
    """The share of the cut that goes from the left or the top. Drawing is what differs from the paper, or has edges."""
    study = on_white(in_eight_bits(image).resize((STUDY_EDGE, STUDY_EDGE), reducing_gap=1)).convert("L")
    paper = Image.new("L", study.size, ImageStat.Stat(study).median[0])
    edges = ImageChops.difference(study, study.filter(ImageFilter.BoxBlur(3)))
    drawing = ImageChops.add(ImageChops.difference(study, paper), edges, offset=-GRAIN).convert("F")
    strips = drawing.resize((STUDY_EDGE, 1) if is_across else (1, STUDY_EDGE), Image.Resampling.BOX)
    sums, span = [0, *accumulate(memoryview(strips.tobytes()).cast("f"))], round(STUDY_EDGE * kept)
    held = [after - before for before, after in zip(sums, sums[span:], strict=False)]
    best = [start for start, amount in enumerate(held) if amount >= max(held) * NEARLY_AS_GOOD]
    return best[len(best) // 2] / (len(held) - 1) if len(held) > 1 else 0.5  # which centres a drawing that fits
