"""Finds where in a picture a block of words disturbs least, and at what size."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import dist
from typing import Any

from PIL import Image, ImageChops, ImageFilter, ImageStat

Box = tuple[float, float, float, float]

STUDY_EDGE = 200
PLACES = {
    "top left": (0, 0),
    "top": (0.5, 0),
    "top right": (1, 0),
    "left": (0, 0.5),
    "centre": (0.5, 0.5),
    "right": (1, 0.5),
    "bottom left": (0, 1),
    "bottom": (0.5, 1),
    "bottom right": (1, 1),
}
SCALES = (1, 0.86, 0.74, 0.62)
# What counts against a spot, in the units of its clutter: about 1 on bare paper, and 30 in dense brushwork.
SMALLNESS, OVERLAP, AT_THE_EDGE = 11, 1000, 0.9
UNFIT = 50  # more than the best, past which Move does not go
INSETS = (0, 0.5, 1)  # of the way in from the margin that words may come, where there is room


@dataclass(frozen=True)
class Shape:
    """One way to break the words. Its measures are in ems."""

    block: Mapping[str, Any]
    width: float
    height: float
    awkwardness: float = 0


@dataclass(frozen=True)
class Manner:
    size: float  # of an em at most, as a share of the side of a square with the picture's area
    most_area: float
    reluctance: Mapping[str, float]  # by place, where the picture leaves a choice
    comes_in: float = 0  # at most, as a share of the height that is left over


@dataclass(frozen=True)
class Spot:
    place: str
    shape: Shape
    em: float
    box: Box
    cost: float
    overlaps: bool


class Ground:
    def __init__(self, picture: Image.Image) -> None:
        self.size, self.side = picture.size, (picture.width * picture.height) ** 0.5
        self.margin = min(0.055 * self.side, 0.08 * min(self.size))
        self._scale = STUDY_EDGE / max(self.size)
        study = picture.resize(_scaled(self.size, self._scale), Image.Resampling.BOX, reducing_gap=2)
        fine, broad = (ImageChops.difference(study, study.filter(ImageFilter.BoxBlur(each))) for each in (1, 6))
        red, green, blue = ImageChops.add(ImageChops.add(fine, fine), broad, scale=1.5).split()
        self._drawing, self._tone = ImageChops.lighter(red, ImageChops.lighter(green, blue)), study.convert("L")

    def clutter(self, box: Box, around: float = 0) -> float:
        left, top, right, bottom = (round(each * self._scale) for each in _grown(box, around))
        width, height = self._tone.size
        left, top = min(max(0, left), width - 1), min(max(0, top), height - 1)
        part = left, top, min(width, max(right, left + 1)), min(height, max(bottom, top + 1))
        return ImageStat.Stat(self._drawing.crop(part)).rms[0] + ImageStat.Stat(self._tone.crop(part)).stddev[0] / 4

    def spots_for(self, shapes: Sequence[Shape], manner: Manner, taken: Box | None = None) -> list[Spot]:
        """The best at each place, the best of all first."""
        return sorted((min(self._spots_at(place, shapes, manner, taken), key=_cost) for place in PLACES), key=_cost)

    def _spots_at(self, place: str, shapes: Sequence[Shape], manner: Manner, taken: Box | None) -> Iterator[Spot]:
        (across, down), usual = PLACES[place], manner.size * min(self.side, 1.35 * self.size[0])
        width, height = (each - 2 * self.margin for each in self.size)
        # A corner or an edge that is named must not reach across the picture.
        widest = width * (0.9 if across == 0.5 or width < 1.2 * height else 0.62)
        tallest = height * (0.9 if down == 0.5 else 0.75)
        for shape in shapes:
            by_area = self.side * (manner.most_area / shape.width / shape.height) ** 0.5
            largest = min(usual, widest / shape.width, tallest / shape.height, by_area)
            for em, inset in product((largest * each for each in SCALES), INSETS if manner.comes_in else (0,)):
                inwards = inset * manner.comes_in
                left = self.margin + (across + inwards * (0.5 - across) / 2) * (width - em * shape.width)
                top = self.margin + (down + inwards * (0.5 - down) * 2) * (height - em * shape.height)
                box = left, top, left + em * shape.width, top + em * shape.height
                cost = (
                    self.clutter(box, em * 0.55) * (1 + inset / 8)
                    + AT_THE_EDGE * (1 - inset)
                    + shape.awkwardness
                    + manner.reluctance.get(place, 0)
                )
                overlap = shared(box, _grown(taken, em)) if taken else 0
                yield Spot(place, shape, em, box, cost + SMALLNESS * (usual / em - 1) + OVERLAP * overlap, overlap > 0)


def chosen(spots: Sequence[Spot], place: str, moves: int) -> Spot:
    """The free place nearest to the named one, or else the best. Each move goes on to the next that looks different."""
    apart: list[Spot] = []
    free = [each for each in spots if not each.overlaps] or spots
    nearest = min(free, key=lambda each: dist(PLACES[each.place], PLACES[place])) if place else free[0]
    for spot in (nearest, *(each for each in free if each.cost < free[0].cost + UNFIT)):
        if all(shared(spot.box, each.box) < 0.7 for each in apart):
            apart.append(spot)
    return apart[moves % len(apart)]


def shared(box: Box, other: Box) -> float:
    """How much of the smaller lies in the larger."""
    across, down = (max(0, min(box[n + 2], other[n + 2]) - max(box[n], other[n])) for n in (0, 1))
    return across * down / min((each[2] - each[0]) * (each[3] - each[1]) for each in (box, other))


def _cost(spot: Spot) -> float:
    return spot.cost


def _grown(box: Box, by: float) -> Box:
    return box[0] - by, box[1] - by, box[2] + by, box[3] + by


def _scaled(size: tuple[int, int], scale: float) -> tuple[int, int]:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
