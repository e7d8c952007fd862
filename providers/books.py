"""Writes a set as a PDF: a title page, and then a picture and its caption on each page."""

import json
import re
import zipfile
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from fpdf import FPDF

CONTENTS = "contents.json"
SECONDS = 60  # it takes about two, but a busy machine must still finish a book that was paid for
PICTURE_EDGE = 1800  # pixels; about 250 to the inch
PICTURE_MM, LEAST_WIDTH_MM, MARGIN_MM, LINE_MM = 180, 110, 15, 7.5
_FACES = {"ko": 1, "zh_Hans": 2, "zh_Hant": 3}  # of the font's collection; 0 is Japanese, with narrow Western quotes
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")


def book_of(file: IO[bytes]) -> tuple[bytes, str]:
    """For `heavy.run`. The file is a zip of CONTENTS and of pictures named by their page, with 0 for a cover.

    Returns the PDF, and the letters that its font lacks.
    """
    from fpdf import FPDF
    from fpdf.fonts import TTFFont
    from noto_cjk_sans_otc import FONT_PATH

    with zipfile.ZipFile(file) as parts:
        contents, pdf = json.loads(parts.read(CONTENTS)), FPDF()
        pdf.alias_nb_pages("")  # or "{nb}" in a caption would become a number
        pdf.set_auto_page_break(False)
        pdf.set_margin(MARGIN_MM)
        pdf.add_font("noto", fname=str(FONT_PATH), collection_font_number=_FACES.get(contents["language"], 0))
        pdf.set_font("noto", size=14)
        font = pdf.current_font
        assert isinstance(font, TTFFont)
        texts = [" ".join(text.split()) for text in (contents["title"], *contents["captions"])]
        lacking = "".join(dict.fromkeys(letter for text in texts for letter in text if ord(letter) not in font.cmap))
        title, *captions = [text.translate(dict.fromkeys(map(ord, lacking), "□")) for text in texts]
        pdf.set_title(texts[0])
        book = _Book(pdf, parts, contents["proportion"], captions)
        book.add_title_page(title)
        for number, caption in enumerate(captions, 1):
            book.add_page(number, caption)
        return bytes(pdf.output()), lacking


class _Book:
    """Its pages have the shape of its pictures, and room under each for the longest caption."""

    def __init__(self, pdf: "FPDF", parts: zipfile.ZipFile, proportion: float, captions: list[str]) -> None:
        self._pdf, self._parts = pdf, parts
        self._width, self._height = (
            max(LEAST_WIDTH_MM, PICTURE_MM * min(1, proportion)),
            PICTURE_MM / max(1, proportion),
        )
        lines = max(-(-pdf.get_string_width(caption) // (self._width * 0.85)) for caption in captions)
        self._size = self._width + 2 * MARGIN_MM, self._height + (max(3, lines) + 2) * LINE_MM + 2 * MARGIN_MM

    def add_title_page(self, title: str) -> None:
        self._pdf.add_page(format=self._size)
        has_cover, size = self._draw(0), 26 if len(title) < 30 else 18 if len(title) < 70 else 12
        self._write(title, size, top=MARGIN_MM + self._height + LINE_MM if has_cover else self._size[1] * 0.38)

    def add_page(self, number: int, caption: str) -> None:
        self._pdf.add_page(format=self._size)
        self._draw(number)
        self._write(caption, 14, top=MARGIN_MM + self._height + LINE_MM)
        self._write(str(number), 9, top=self._size[1] - MARGIN_MM * 0.8)

    def _draw(self, number: int) -> bool:
        if is_there := str(number) in self._parts.namelist():
            box = MARGIN_MM, MARGIN_MM, self._width, self._height
            self._pdf.image(self._parts.read(str(number)), *box, keep_aspect_ratio=True)
        return is_there

    def _write(self, text: str, size: int, *, top: float) -> None:
        from fpdf.enums import WrapMode

        self._pdf.set_font_size(size)
        self._pdf.set_xy(MARGIN_MM, top)
        wrap = WrapMode.CHAR if len(_UNSPACED.findall(text)) > len(text) / 3 else WrapMode.WORD
        self._pdf.multi_cell(self._width, LINE_MM * size / 14, text, align="C", wrapmode=wrap)
