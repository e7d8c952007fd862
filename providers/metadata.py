"""Takes out of a picture's file what tells where and by whom it was made, and checks that the file is whole.

No pixel is decoded, since a photo within the limits can take hundreds of megabytes. Only the orientation is kept.
"""

import re
import struct
import zlib
from collections.abc import Iterator

from PIL import ExifTags, Image

_PNG_KEEPS = {b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"sBIT", b"cICP"}
_WEBP_KEEPS = {b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"ICCP"}
_WEBP_HAS_EXIF, _WEBP_HAS_XMP = 0x08, 0x04
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd8]")  # what the picture's own data never holds
_JPEG_EXIF, _JPEG_END, _JPEG_COMMENT = 0xE1, 0xD9, 0xFE
_JPEG_KEEPS = (b"JFIF\0", b"ICC_PROFILE\0", b"Adobe")
_EXIF_LABEL = b"Exif\0\0"


def without_metadata(data: bytes, kind: str) -> bytes:
    """Raises ValueError if the file is cut off or damaged."""
    try:
        return {"png": _png, "webp": _webp, "jpeg": _jpeg}[kind](data)
    except struct.error:
        raise ValueError("the picture is cut off") from None


def _png(data: bytes) -> bytes:
    kept, place, name = bytearray(data[:8]), 8, b""
    while name != b"IEND":
        length, name = struct.unpack_from(">I4s", data, place)
        end = place + 8 + length
        (checksum,) = struct.unpack_from(">I", data, end)
        if name in _PNG_KEEPS:
            if zlib.crc32(data[place + 4 : end]) != checksum:
                raise ValueError("the picture is damaged")
            kept += data[place : end + 4]
        elif name == b"eXIf" and (exif := _orientation_only(data[place + 8 : end])):
            kept += struct.pack(">I", len(exif)) + name + exif + struct.pack(">I", zlib.crc32(name + exif))
        place = end + 4
    return bytes(kept)


def _webp(data: bytes) -> bytes:
    kept, exif = bytearray(b"WEBP"), b""
    for name, body in _webp_chunks(data):
        if name == b"EXIF":
            body = exif = _orientation_only(body)
        if name in _WEBP_KEEPS or (name == b"EXIF" and exif):
            kept += struct.pack("<4sI", name, len(body)) + body + bytes(len(body) % 2)
    if kept[4:8] == b"VP8X":
        kept[12] &= ~(_WEBP_HAS_XMP if exif else _WEBP_HAS_XMP | _WEBP_HAS_EXIF)
    return b"RIFF" + struct.pack("<I", len(kept)) + kept


def _webp_chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    place, (size,) = 12, struct.unpack_from("<I", data, 4)
    while place < size + 8:
        name, length = struct.unpack_from("<4sI", data, place)
        yield name, struct.unpack_from(f"{length}s", data, place + 8)[0]
        place += 8 + length + length % 2


def _jpeg(data: bytes) -> bytes:
    """Stops at the end of the first picture. Phones put more after it, with metadata of its own."""
    kept, place = bytearray(), 0
    while found := _JPEG_MARKER.search(data, place):
        kept += data[place : found.start()]
        if (marker := found[0][1]) == _JPEG_END:
            return bytes(kept + found[0])
        place = found.end() + struct.unpack_from(">H", data, found.end())[0]
        body = data[found.end() + 2 : place]
        if not 0xE0 <= marker <= _JPEG_COMMENT or body.startswith(_JPEG_KEEPS):
            kept += data[found.start() : place]
        elif marker == _JPEG_EXIF and body.startswith(_EXIF_LABEL) and (exif := _orientation_only(body)):
            kept += found[0] + struct.pack(">H", 2 + len(_EXIF_LABEL + exif)) + _EXIF_LABEL + exif
    raise ValueError("the picture is cut off")


def _orientation_only(exif: bytes) -> bytes:
    """Empty for a picture that is upright, or that does not say."""
    found, kept = Image.Exif(), Image.Exif()
    try:
        found.load(exif)
        orientation = found.get(ExifTags.Base.Orientation)
    except (OSError, SyntaxError, struct.error):
        return b""
    if not isinstance(orientation, int) or not 1 < orientation <= 8:
        return b""
    kept[ExifTags.Base.Orientation] = orientation
    return kept.tobytes().removeprefix(_EXIF_LABEL)
