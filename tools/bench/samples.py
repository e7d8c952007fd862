"""Files of a given size, for trying the limits."""

import io
import random
import zipfile

import docx
import pypdf
from PIL import ExifTags, Image, ImageFilter

from sandbox.loopback import MEGABYTE

SENTENCE = "A cache is a promise that the past will be like the future. "


def noise(megabytes: float) -> bytes:
    """A PNG that is as large as its pixels."""
    side = int((megabytes * MEGABYTE / 3) ** 0.5)
    return _saved(Image.frombytes("RGB", (side, side), _random(3 * side * side)), "PNG", compress_level=0)


def painting(kind: str = "PNG", size: tuple[int, int] = (1792, 1008)) -> bytes:
    """Soft grain: 2 MB as a PNG, and about as many bytes as a painting as a JPEG."""
    grain = Image.frombytes("RGB", (896, 504), random.Random(1).randbytes(896 * 504 * 3))
    return _saved(grain.resize(size).filter(ImageFilter.GaussianBlur(2)), kind, quality=85)


def blank(megapixels: float, kind: str = "PNG", *, progressive: bool = False) -> bytes:
    """Many pixels in few bytes, with a camera's remark."""
    side, exif = int((megapixels * 10**6) ** 0.5), Image.Exif()
    exif[ExifTags.Base.Make] = "Camera"
    image = Image.new("RGB", (side, side), "ivory")
    return _saved(image, kind, exif=exif, progressive=progressive, subsampling=0, compress_level=1, method=0)


def page(megabytes: float) -> bytes:
    """A short article among many scripts, as most large pages are."""
    script = f"<script>{'window.seen = true; ' * 50}</script>"
    scripts = script * int(megabytes * MEGABYTE / len(script))
    return f"<html><head>{scripts}</head><body><article><p>{SENTENCE * 20}</p></article></body></html>".encode()


def nested_page(megabytes: float) -> bytes:
    nest = f"{'<div><b>' * 100}word{'</b></div>' * 100}"
    return f"<html><body>{nest * int(megabytes * MEGABYTE / len(nest))}</body></html>".encode()


def word_file(megabytes: float, unpacked_megabytes: float = 0) -> bytes:
    document, file = docx.Document(), io.BytesIO()
    document.add_paragraph(SENTENCE)
    document.save(file)
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/media/filler.bin", _random(megabytes * MEGABYTE))
        archive.writestr("word/media/blank.bin", bytes(int(unpacked_megabytes * MEGABYTE)))
    return file.getvalue()


def pdf(megabytes: float) -> bytes:
    writer, file = pypdf.PdfWriter(), io.BytesIO()
    writer.add_blank_page(300, 300)
    writer.add_attachment("filler.bin", _random(megabytes * MEGABYTE))
    writer.write(file)
    return file.getvalue()


def _random(size: float) -> bytes:
    return random.Random(1).randbytes(int(size))


def _saved(image: Image.Image, kind: str, **options: object) -> bytes:
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()
