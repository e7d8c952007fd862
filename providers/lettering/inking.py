"""Lays letters into a picture as ink, and presses a seal onto it. The same input always gives the same pixels."""

import random
from collections.abc import Iterator, Sequence
from itertools import accumulate

from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageStat

INK, WHITE, VERMILION = (30, 27, 26), (253, 250, 242), (178, 42, 34)
DARK_GROUND = 116  # of 255. Silk and old paper lie just above it, and still take black ink
CLUTTERED = 14
LANCZOS, BILINEAR = Image.Resampling.LANCZOS, Image.Resampling.BILINEAR
SEAL_EDGE = 240  # pixels, as it is carved
BAND = 128  # rows of pixels
Box = tuple[int, int, int, int]


def write(picture: Image.Image, letters: Image.Image, corner: tuple[int, int], em: float, clutter: float) -> None:
    """`letters` is their mask. The ink is dark on a light ground and light on a dark one."""
    around = round(3 * em)
    box = (
        corner[0] - around,
        corner[1] - around,
        corner[0] + letters.width + around,
        corner[1] + letters.height + around,
    )
    box = max(0, box[0]), max(0, box[1]), min(picture.width, box[2]), min(picture.height, box[3])
    (mask := Image.new("L", (box[2] - box[0], box[3] - box[1]))).paste(
        letters, (corner[0] - box[0], corner[1] - box[1])
    )
    is_dark = ImageStat.Stat(picture.convert("L").crop(box), mask).mean[0] < DARK_GROUND if mask.getbbox() else False
    _calm(picture, box, mask, em, clutter, is_dark=is_dark)
    # The paper shows through where the brush ran dry, and a little ink creeps into it.
    laid = ImageChops.multiply(_mottling(mask.size, em / 3, 224), _mottling(mask.size, max(1, em / 45), 226))
    laid = ImageChops.multiply(mask, laid.point(lambda value: value + 14))
    laid = ImageChops.lighter(laid, mask.filter(ImageFilter.BoxBlur(max(0.6, em / 45))).point(lambda value: value // 3))
    screened = [255 - (255 - tone) * (255 - band) // 255 for band in WHITE for tone in range(256)]
    multiplied = [tone * band // 255 for band in INK for tone in range(256)]
    for band, own in _bands_of(box):
        picture.paste(picture.crop(band).point(screened if is_dark else multiplied), band, laid.crop(own))


def press_seal(
    picture: Image.Image, signs: Sequence[Image.Image], corner: tuple[int, int], edge: int, *, from_the_right: bool
) -> None:
    """Its signs are cut into the stone, so the paper shows in them."""
    size, rim = (SEAL_EDGE, SEAL_EDGE), SEAL_EDGE // (10 if from_the_right else 7)
    stone, carving = _stone(), Image.new("L", size)
    for sign, cell in zip(signs, _cells(len(signs), from_the_right=from_the_right), strict=True):
        left, top, right, bottom = (rim + round(each * (SEAL_EDGE - 2 * rim)) for each in cell)
        fitted = _stretched(sign, right - left - 10, bottom - top - 10, most=1.8 if from_the_right else 1.25)
        carving.paste(fitted, ((left + right - fitted.width) // 2, (top + bottom - fitted.height) // 2))
    carving = _worn(carving.filter(ImageFilter.BoxBlur(2)), grain=7, depth=80)
    thin = _mottling(size, 26, 0).point(lambda value: max(0, value - 150))  # where the paste did not take
    specks = ImageChops.add(_mottling(size, 6, 0), thin).point(lambda value: 255 if value < 250 else 125)
    paste = ImageChops.multiply(
        ImageChops.multiply(ImageChops.subtract(stone, carving), specks), _mottling(size, 50, 200)
    )
    box = (*corner, corner[0] + edge, corner[1] + edge)
    if ImageStat.Stat(picture.crop(box).convert("L")).mean[0] < DARK_GROUND:  # or its signs would be lost
        picture.paste((222, 208, 186), box, ImageChops.multiply(stone, carving).resize((edge, edge), LANCZOS))
    picture.paste(VERMILION, box, paste.resize((edge, edge), LANCZOS))


def _stone() -> Image.Image:
    """Square, with a few chips."""
    draw = ImageDraw.Draw(stone := Image.new("L", (SEAL_EDGE, SEAL_EDGE)))
    draw.rounded_rectangle((3, 3, SEAL_EDGE - 4, SEAL_EDGE - 4), 10, 255)
    for across, down, width, height in ((0.68, 0, 0.09, 0.04), (0, 0.37, 0.035, 0.06), (1, 0.97, 0.06, 0.09)):
        draw.ellipse([each * SEAL_EDGE for each in (across - width, down - height, across + width, down + height)], 0)
    return _worn(stone.filter(ImageFilter.BoxBlur(3)), grain=19, depth=70)


def _worn(blurred: Image.Image, *, grain: float, depth: int) -> Image.Image:
    """The noise decides where in its blur each edge lies."""
    noise = _mottling(blurred.size, grain, 0).point(lambda value: value * depth // 255)
    return ImageChops.subtract(blurred, noise).point(lambda value: min(255, max(0, (value - 60) * 5)))


def _calm(picture: Image.Image, box: Box, mask: Image.Image, em: float, clutter: float, *, is_dark: bool) -> None:
    """Lays as much mist or shade behind the words as they need to be read. Bare paper gets none."""
    step = max(1, round(em / 6))
    near = mask.reduce(step).point(lambda value: 255 * (value > 12)).filter(ImageFilter.MaxFilter(7))
    ground = picture.reduce(step, box)
    counts = list(accumulate((ImageChops.invert(ground) if is_dark else ground).convert("L").histogram(near)))
    worst = next(tone for tone, count in enumerate(counts) if count >= counts[-1] / 25)
    wanted = 112 + min(1, clutter / 2 / CLUTTERED) * 72
    strength = max((wanted - worst) / max(1, 240 - worst), (clutter - CLUTTERED) / 50)
    if strength < 0.06:
        return
    spread = near.filter(ImageFilter.MaxFilter(3)).filter(ImageFilter.GaussianBlur(6))

    def veil(most: float) -> Image.Image:
        return spread.point(lambda value: min(255, value * 1.3) * min(most, strength)).resize(mask.size, BILINEAR)

    mean = ImageStat.Stat(ground).mean  # whose hue the wash takes
    tint = tuple(round(each * 0.22 if is_dark else 244 - (max(mean) - each) * 0.6) for each in mean)
    softening, scale = veil(0.7), ground.height / mask.height
    for band, own in _bands_of(box):
        part = 0, own[1] * scale, ground.width, min(ground.height, own[3] * scale)
        picture.paste(ground.resize((own[2], own[3] - own[1]), BILINEAR, part), band, softening.crop(own))
    picture.paste(tint, box, veil(0.8))


def _bands_of(box: Box) -> Iterator[tuple[Box, Box]]:
    """Each in the picture and within the box. A child has room for few copies of a large picture."""
    left, top, right, bottom = box
    for start in range(top, bottom, BAND):
        end = min(bottom, start + BAND)
        yield (left, start, right, end), (0, start - top, right - left, end - top)


def _cells(count: int, *, from_the_right: bool) -> list[tuple[float, float, float, float]]:
    """In reading order: down each column from the right, or else row by row."""
    if not from_the_right:
        return [(0, row / count, 1, (row + 1) / count) for row in range(count)]
    right = [(0.5, 0, 1, 0.5), (0.5, 0.5, 1, 1)] if count == 4 else [(0.5, 0, 1, 1)]
    left = [(0, 0, 0.5, 0.5), (0, 0.5, 0.5, 1)] if count > 2 else [(0, 0, 0.5, 1)]
    return [(0, 0, 1, 1)] if count == 1 else [*right, *left]


def _stretched(sign: Image.Image, width: int, height: int, *, most: float) -> Image.Image:
    """To fill its cell, as a seal's signs do, but never so far that a single stroke becomes a block."""
    sign = sign.crop(sign.getbbox())
    across, down = min(width / sign.width, 1.6), min(height / sign.height, 1.6)
    across, down = min(across, most * down), min(down, most * across)
    return sign.resize((max(1, round(sign.width * across)), max(1, round(sign.height * down))), LANCZOS)


def _mottling(size: tuple[int, int], grain: float, lowest: int) -> Image.Image:
    small = max(1, round(size[0] / grain)), max(1, round(size[1] / grain))
    noise = Image.frombytes("L", small, random.Random(round(grain * 100)).randbytes(small[0] * small[1]))
    return noise.point(lambda value: lowest + value * (255 - lowest) // 255).resize(size, BILINEAR)
