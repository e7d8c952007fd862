"""Sets a title, an inscription and a seal on a picture. Typst shapes the letters, and the rest is done with Pillow."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import IO, Any

from PIL import Image, ImageChops

from providers import pictures, typesetting
from providers.lettering import breaks, inking
from providers.lettering.placing import PLACES, Ground, Manner, Shape, Spot, chosen

Passage = Mapping[str, Any]

_ABOVE = {"top": 0, "top left": 0.3, "top right": 0.6, "left": 3.5, "right": 3.8, "centre": 4}
TITLE = Manner(0.1, 0.17, _ABOVE | {"bottom": 1.2, "bottom left": 1.2, "bottom right": 1.5}, comes_in=0.12)
_BESIDE = {"top right": 0, "top left": 0.4, "right": 5, "left": 5.3, "bottom right": 4.5, "bottom left": 4.5}
INSCRIPTION = Manner(0.035, 0.13, _BESIDE | {"top": 5, "bottom": 8, "centre": 12})
SEAL = Manner(
    0.05, 1, dict.fromkeys(PLACES, 100) | {"bottom left": 0, "bottom right": 0.3, "top right": 1, "top left": 1.3}
)
PAD = 0.5  # ems round a block, for what reaches past its measures
SIGN_GAP, COLUMN_GAP, SEAL_EMS = 0.14, 0.46, 1.35
LONGEST_COLUMN, LONGEST_SIGNATURE = 24, 16
SIGNATURE = 0.75  # its size beside the verses


@dataclass(frozen=True)
class Words:
    """The title and the inscription are passages. A seal alone takes the inscription's place."""

    title: Passage | None
    inscription: Passage | None
    seal: Passage | None
    title_place: str = ""
    inscription_place: str = ""
    moves: int = 0
    fonts_dir: str = ""


async def lettered(file: IO[bytes], words: Words, edge: int = 0) -> bytes:
    """In its own size and format, or with an edge as a JPEG to send. Raises as `heavy.run` does."""
    return await pictures.convert(_lettered, file, json.dumps(asdict(words)), edge)


def _lettered(file: IO[bytes], words: str, edge: int) -> bytes:
    with Image.open(file, formats=pictures.FORMATS) as opened:
        picture, kind = pictures.on_white(pictures.in_eight_bits(opened)), "JPEG" if edge else str(opened.format)
        try:
            letter(picture, Words(**json.loads(words)))
        except Exception as error:  # whatever it is, the picture is paid for and must still go out
            raise ValueError("the words could not be set") from error
        if edge:
            picture.thumbnail((edge, edge))
        picture.save(out := io.BytesIO(), kind, quality=90 if edge else 95, compress_level=1)
        return out.getvalue()


def letter(picture: Image.Image, words: Words) -> None:
    ground, spots = Ground(picture), list[Spot]()
    if words.title:
        shapes = _measured(_titles(words.title), words.fonts_dir)
        spots.append(chosen(ground.spots_for(shapes, TITLE), words.title_place, words.moves))
    if words.inscription or words.seal:
        shapes, manner = _beside(words), INSCRIPTION if words.inscription else SEAL
        ranked = ground.spots_for(shapes, manner, spots[0].box if spots else None)
        spots.append(chosen(ranked, words.inscription_place, 0 if words.title else words.moves))
    written = [spot for spot in spots if "kind" in spot.shape.block]
    signs = _signs_in(words.seal) if words.seal else []
    masks = _rendered([*map(_as_placed, written), *signs], words.fonts_dir)
    for spot, mask in zip(written, masks, strict=False):
        inking.write(
            picture, mask, _at(spot, spot.shape.block.get("indent", 0) - PAD, -PAD), spot.em, ground.clutter(spot.box)
        )
    if words.seal and (carved := [each for each in masks[len(written) :] if each.getbbox()]):
        spot, is_han = spots[-1], breaks.runs_in_columns(words.seal["lines"][0])
        edge = max(1, round(spot.em * (SEAL_EMS if words.inscription else 1)))
        inking.press_seal(picture, carved, _at(spot, *spot.shape.block["seal_at"]), edge, from_the_right=is_han)


def _titles(title: Passage) -> list[Shape]:
    first, *rest = filter(None, title["lines"])
    rest, shapes = [*rest[:2], *filter(None, [" ".join(rest[2:])])], []
    for count in range(1, min(breaks.MOST_LINES, 1 + int(breaks.width_of(first) / 3.5)) + 1):
        lines, awkwardness = breaks.in_lines(first, count)
        widest = max(9, *map(breaks.width_of, lines))
        small = min(0.62, 0.42 + 0.05 * (count - 1) + 0.01 * (widest - 9))  # a long title is itself set smaller
        subtitle = [line for each in rest for line in breaks.within(each, widest / small)]
        block: dict[str, Any] = {
            "kind": "title",
            "passage": title,
            "lines": lines,
            "subtitle": subtitle,
            "small": small,
        }
        # A title that could not be broken here is left to Typst.
        block |= {"widest": 60 if len(lines) == count else max(6, 1.3 * breaks.width_of(first) / count)}
        shapes.append(Shape(block, 0, 0, 6 * awkwardness + 0.7 * count))
    return shapes


def _beside(words: Words) -> list[Shape]:
    """The ways to set the inscription, with its seal after it."""
    if not (passage := words.inscription):
        return [Shape({"seal_at": (0, 0)}, 1, 1)]
    text = "\n".join(passage["lines"])
    if breaks.runs_in_columns(text):
        text, signature = breaks.apart_from_its_signature(text)
        verses = breaks.verse_lengths(text)
        verse = min(max(verses), LONGEST_COLUMN)
        # Only a long poem has several verses in a column.
        several = [each for each in (2 * verse, 4 * verse, 16) if verse < each <= LONGEST_COLUMN and len(verses) > 5]
        ways = [breaks.in_columns(text, each) for each in sorted({verse, min(verse, 12), *several})]
        signed = breaks.in_columns(signature, LONGEST_SIGNATURE, is_spaced=True)
        return [_columns(passage, each, signed, has_a_seal=bool(words.seal)) for each in ways]
    wrapped = {
        tuple(part for line in passage["lines"] for part in breaks.within(line, ems) or [""]) for ems in (14, 20, 28)
    }
    blocks: list[dict[str, Any]] = [
        {"kind": "verse", "passage": passage, "lines": lines, "widest": 28} for lines in sorted(wrapped)
    ]
    is_verse = len(passage["lines"]) > 1  # whose own lines should stand
    shapes = [Shape(each, 0, 0, 4 * is_verse * (len(each["lines"]) - len(passage["lines"]))) for each in blocks]
    shapes = _measured(shapes, words.fonts_dir)
    return [_with_a_seal_under(each, is_rtl=passage["is_rtl"]) for each in shapes] if words.seal else shapes


def _columns(passage: Passage, verses: list[list[str]], signature: list[list[str]], *, has_a_seal: bool) -> Shape:
    """A signature or a date after the verses is smaller, and begins lower."""
    styled: list[dict[str, Any]] = [{"signs": each, "size": 1, "drop": 0} for each in verses]
    styled += [{"signs": each, "size": SIGNATURE, "drop": 1 + SIGN_GAP} for each in signature]
    ends = [each["drop"] + each["size"] * (len(each["signs"]) * (1 + SIGN_GAP) - SIGN_GAP) for each in styled]
    width, height = len(styled) * (1 + COLUMN_GAP) - COLUMN_GAP, max(ends)
    block: dict[str, Any] = {"kind": "columns", "passage": passage, "columns": styled, "gaps": (SIGN_GAP, COLUMN_GAP)}
    if has_a_seal:  # under the last column
        overhang, top = (SEAL_EMS - 1) / 2, ends[-1] + 0.5
        block |= {"indent": overhang, "seal_at": (0, top)}
        width, height = max(width + overhang, SEAL_EMS), max(height, top + SEAL_EMS)
    return Shape(block, width, height, 3 * max(0, width / height - 1.2) + max(0, height / 8 - 1))


def _with_a_seal_under(shape: Shape, *, is_rtl: bool) -> Shape:
    width, top = max(shape.width, SEAL_EMS), shape.height + 0.7
    block = {**shape.block, "seal_at": (0 if is_rtl else width - SEAL_EMS, top)}
    return replace(shape, block=block, width=width, height=top + SEAL_EMS)


def _signs_in(seal: Passage) -> list[dict[str, Any]]:
    """Two initials, and the letters of a script that joins them, stay one word. More initials take two rows."""
    text = seal["lines"][0]
    signs, joins = breaks.signs_of(text), seal["is_rtl"] or any("\u0900" <= each <= "\u0eff" for each in text)
    if not breaks.runs_in_columns(text):
        signs = ["".join(signs[:2]), "".join(signs[2:])] if len(signs) == 4 and not joins else [text]
    return [{"kind": "carved", "passage": seal, "sign": each, "size": 160} for each in signs]


def _as_placed(spot: Spot) -> dict[str, Any]:
    block = spot.shape.block
    edge = {0: "left", 0.5: "centre", 1: "right"}[PLACES[spot.place][0]]
    if block["kind"] == "verse":
        edge = "right" if block["passage"]["is_rtl"] else "left"
    return {**block, "size": spot.em, "edge": edge}


def _at(spot: Spot, across: float, down: float) -> tuple[int, int]:
    return round(spot.box[0] + across * spot.em), round(spot.box[1] + down * spot.em)


def _measured(shapes: Sequence[Shape], fonts_dir: str) -> list[Shape]:
    blocks = [{**each.block, "size": 10, "edge": "left"} for each in shapes]
    sizes = json.loads(
        typesetting.compiler("lettering", {"blocks": blocks, "pad": PAD}, fonts_dir).query("<ems>", "value")
    )
    return [
        replace(each, width=max(0.1, size[0]), height=max(0.1, size[1]))
        for each, size in zip(shapes, sizes, strict=True)
    ]


def _rendered(blocks: Sequence[Mapping[str, Any]], fonts_dir: str) -> list[Image.Image]:
    """Their masks, with a pixel for each point."""
    pages = typesetting.compiler("lettering", {"blocks": blocks, "pad": PAD}, fonts_dir).compile(format="png", ppi=72)
    assert pages
    return [
        ImageChops.invert(Image.open(io.BytesIO(each)).convert("L"))
        for each in (pages if isinstance(pages, list) else [pages])
    ]
