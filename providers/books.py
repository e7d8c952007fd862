"""Sets a set as a picture book. `templates/book.typ` has its design."""

import json
import tempfile
import zipfile
from pathlib import Path
from statistics import mode
from typing import IO, Any, cast

from PIL import Image

from providers import typesetting

CONTENTS = "contents.json"
SECONDS = 60  # it takes about one, but a busy machine must still finish a book that was paid for
PICTURE_EDGES = (2560, 1800, 1200, 800)  # pixels; the first is about 240 to the inch across A4
MOST_BYTES = 14 * 2**20  # of its pictures, which the child holds several times over
A4, SQUARE = (210, 297), (210, 210)
NEARLY_SQUARE = 1.15


def book_of(file: IO[bytes], fonts_dir: str) -> bytes:
    """For `heavy.run`. The file is a zip of CONTENTS, and of JPEGs that are named by their page, or 0 for a cover.

    CONTENTS has the `title` and the `captions` as passages, the pictures' `proportion`, and whether the cover
    `is_lettered`, or even `is_titled` with those words.
    """
    with zipfile.ZipFile(file) as parts, tempfile.TemporaryDirectory(prefix="inkbot-") as name:
        parts.extractall(folder := Path(name))
        given = json.loads(parts.read(CONTENTS))
        cover, *pictures = (_picture(folder / str(number)) for number in range(len(given["captions"]) + 1))
        passages = [given["title"], *given["captions"]]
        forms = mode(each["forms"] for each in passages)  # Typst holds the whole font once more for each
        title, *captions = (each | {"forms": forms} for each in passages)
        art = cover or next(filter(None, pictures), None)
        contents = {
            "paper": _paper_for(given["proportion"]),
            "title": title,
            "art": art,
            "may_cut": not given.get("is_lettered"),
            "is_titled": bool(cover and given.get("is_titled")),
            "colour": art["colour"] if art else (128, 128, 128),
            "pages": [{"caption": each, "picture": picture} for each, picture in zip(captions, pictures, strict=True)],
        }
        return cast(bytes, typesetting.compiler("book", contents, fonts_dir, folder).compile())


def _paper_for(proportion: float) -> tuple[int, int]:
    return A4[::-1] if proportion > NEARLY_SQUARE else A4 if proportion < 1 / NEARLY_SQUARE else SQUARE


def _picture(path: Path) -> dict[str, Any] | None:
    """As a PDF, which Typst copies. It would hold every JPEG decoded, all at once."""
    if not path.exists():
        return None
    with Image.open(path) as image:
        image.save(pdf := path.with_suffix(".pdf"), quality="keep")
        colour = tuple(image.resize((1, 1), Image.Resampling.BOX).tobytes())
        return {"file": pdf.name, "proportion": image.width / image.height, "colour": colour}
