"""Paints stand-in pictures: hills in mist, drawn from a seed."""

import math
from io import BytesIO
from random import Random

from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

Size = tuple[int, int]

LABEL = "Stand-in picture: no image model was used"
_PAPER = (243, 235, 215)
_INKS = [(28, 30, 34), (24, 38, 48), (30, 42, 38), (44, 34, 30)]
_VERMILION = (190, 72, 52)
_RANGES = 5
_WORKING_EDGE = 900  # washes are soft, so they are laid small and enlarged


def landscape(seed: str, size: Size) -> bytes:
    random = Random(seed)
    scale = min(1, _WORKING_EDGE / max(size))
    sheet = Image.new("RGB", (math.ceil(size[0] * scale), math.ceil(size[1] * scale)), _PAPER)
    sheet.paste((214, 198, 160), mask=_mottle(random, sheet.size, cells=300, low=0, high=30))
    _paint_sun(sheet, random)
    ink = random.choice(_INKS)
    for place in range(_RANGES):
        _paint_range(sheet, random, ink, nearness=place / (_RANGES - 1))
    picture = sheet.resize(size, Image.Resampling.BICUBIC)
    _write_label(picture)
    return _as_png(picture)


def swatch(number: int, size: tuple[int, int] = (16, 9)) -> bytes:
    """A few bytes, in that shape, and in a colour of its own for each number."""
    shrunk = round(64 * size[0] / max(size)), round(64 * size[1] / max(size))
    return _as_png(Image.new("RGB", shrunk, f"#{number * 0x9E3779 % 0x1000000:06x}"))


def _paint_sun(sheet: Image.Image, random: Random) -> None:
    disc = Image.new("L", sheet.size)
    centre = sheet.width * random.uniform(0.15, 0.85), sheet.height * random.uniform(0.14, 0.24)
    ImageDraw.Draw(disc).circle(centre, min(sheet.size) * 0.055, fill=170)
    sheet.paste(_VERMILION, mask=disc.filter(ImageFilter.GaussianBlur(1.2)))


def _paint_range(sheet: Image.Image, random: Random, ink: tuple[int, int, int], nearness: float) -> None:
    """Dark along the ridge and fading into mist below; the nearer, the lower and darker."""
    width, height = sheet.size
    foot = height * (0.56 + 0.42 * nearness)
    rise = min(height, width) * (0.42 - 0.12 * nearness)
    ridge = [(x, foot - rise * level) for x, level in enumerate(_skyline(random, width))]
    hills = Image.new("L", sheet.size)
    ImageDraw.Draw(hills).polygon([*ridge, (width, height), (0, height)], fill=255)
    hills = hills.filter(ImageFilter.GaussianBlur(1.8 - 1.1 * nearness))

    mist = Image.new("L", sheet.size)
    fade = Image.linear_gradient("L").transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    mist.paste(fade.resize((width, math.ceil(rise))), (0, round(foot - rise)))
    crest = ImageChops.invert(hills.filter(ImageFilter.GaussianBlur(height / 45)))
    wash = ImageChops.multiply(mist, ImageChops.add(crest, _mottle(random, sheet.size, cells=22, low=150, high=215)))
    wash = ImageChops.multiply(wash, _mottle(random, sheet.size, cells=170, low=222, high=255))

    sheet.paste(_PAPER, mask=hills.point(lambda cover: cover * 0.85))  # hides most of what lies behind
    sheet.paste(ink, mask=ImageChops.multiply(hills, wash).point(lambda tone: tone * (0.35 + 1.05 * nearness)))


def _skyline(random: Random, width: int) -> list[float]:
    """Heights from 0 to 1: a few peaks, roughened by ever finer waves."""
    peaks = [(random.random(), random.uniform(0.07, 0.2), random.uniform(0.5, 1)) for _ in range(3)]
    waves = [(14 * 1.9**octave, random.uniform(0, math.tau), 0.11 / 1.9**octave) for octave in range(6)]

    def level(across: float) -> float:
        mass = sum(tall * math.exp(-(((across - centre) / broad) ** 2)) for centre, broad, tall in peaks)
        return mass * (1 + sum(depth * math.sin(pitch * across + phase) for pitch, phase, depth in waves))

    levels = [level(x / width) for x in range(width)]
    highest = max(levels)
    return [each / highest for each in levels]


def _mottle(random: Random, size: Size, *, cells: int, low: int, high: int) -> Image.Image:
    noise = Image.frombytes("L", (cells, cells // 2), random.randbytes(cells * (cells // 2)))
    return noise.point(lambda value: low + value * (high - low) / 255).resize(size, Image.Resampling.BICUBIC)


def _write_label(picture: Image.Image) -> None:
    letter = max(picture.width // 30, 8)
    draw, font = ImageDraw.Draw(picture, "RGBA"), ImageFont.load_default(letter)
    middle = picture.width / 2, picture.height - 1.6 * letter
    left, top, right, bottom = draw.textbbox(middle, LABEL, font, anchor="mm")
    plate = left - letter * 0.7, top - letter * 0.35, right + letter * 0.7, bottom + letter * 0.35
    draw.rounded_rectangle(plate, letter, fill=(*_PAPER, 225))
    draw.text(middle, LABEL, _INKS[0], font, anchor="mm")


def _as_png(picture: Image.Image) -> bytes:
    file = BytesIO()
    picture.save(file, "PNG", compress_level=1)
    return file.getvalue()
