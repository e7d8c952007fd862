import io
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, PngImagePlugin

from providers import pictures


def picture(kind, size=(60, 40), mode="RGB", colour=0, **options):
    data = io.BytesIO()
    Image.new(mode, size, colour).save(data, kind, **options)
    return data.getvalue()


def on_its_side():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.Make] = "Camera"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    return exif


async def shrunk(data):
    return Image.open(io.BytesIO(pictures.shrunk(io.BytesIO(data), pictures.SHRUNK_EDGE)))


async def as_reference(data):
    async with pictures.reference_in(io.BytesIO(data)) as reference:
        return reference


@pytest.mark.parametrize("kind", ["png", "jpeg", "webp"])
def test_a_picture_is_named_by_its_bytes(kind):
    data = picture(kind)

    assert pictures.identify(data).format == kind
    assert (pictures.identify(data).width, pictures.identify(data).height) == (60, 40)


def test_a_phones_jpeg_with_a_second_frame_is_a_jpeg():
    assert pictures.identify(picture("MPO", save_all=True, append_images=[Image.new("RGB", (6, 4))])).format == "jpeg"


@pytest.mark.parametrize("data", [b"", b"<html>", picture("GIF"), picture("TIFF"), picture("PNG")[:20]], ids=len)
def test_anything_else_is_refused(data):
    with pytest.raises(ValueError, match="not a PNG, JPEG or WebP"):
        pictures.identify(data)


@pytest.mark.parametrize(
    ("kind", "mode"), [("JPEG", "CMYK"), ("JPEG", "L"), ("PNG", "P"), ("PNG", "LA"), ("WEBP", "RGBA")]
)
async def test_any_picture_shrinks_to_a_jpeg_of_the_same_shape(kind, mode):
    image = await shrunk(picture(kind, (4096, 64), mode))

    assert (image.format, image.mode, image.size) == ("JPEG", "RGB", (2048, 32))


async def test_a_shrunk_picture_is_upright_and_has_no_metadata():
    image = await shrunk(picture("JPEG", exif=on_its_side(), comment="At home", xmp=b"<home/>"))

    assert image.size == (40, 60)
    assert not image.info.keys() & {"exif", "comment", "xmp"}


async def test_a_large_progressive_jpeg_is_not_decoded_but_keeps_only_its_orientation(monkeypatch):
    monkeypatch.setattr(pictures, "PROGRESSIVE_PIXELS", 1000)
    data = picture("JPEG", colour="red", progressive=True, exif=on_its_side(), xmp=b"<home/>")
    sent = await as_reference(data)
    image = Image.open(io.BytesIO(sent))

    assert image.tobytes() == Image.open(io.BytesIO(data)).tobytes()
    assert dict(image.getexif()) == {ExifTags.Base.Orientation: 6}
    assert b"Camera" not in sent
    assert b"home" not in sent


async def test_what_was_transparent_is_white():
    assert (await shrunk(picture("PNG", mode="RGBA"))).getpixel((0, 0)) == (255, 255, 255)


async def test_a_picture_that_is_cut_short_cannot_be_shrunk():
    with pytest.raises(ValueError, match="damaged"):
        await shrunk(picture("JPEG", (600, 400))[:-900])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@given(damage=st.dictionaries(st.integers(0, 149), st.integers(0, 255), min_size=1, max_size=3))
@pytest.mark.filterwarnings("ignore::UserWarning")
async def test_damage_gives_a_picture_or_a_value_error_and_nothing_else(kind, damage):
    data = bytearray(picture(kind, exif=on_its_side()))
    for place, byte in damage.items():
        data[place] = byte
    with suppress(ValueError):
        header = pictures.identify(bytes(data))
        if header.width * header.height < 10**6:
            assert pictures._reference(io.BytesIO(data))  # here, since a child for each case would take a minute
            assert (await shrunk(bytes(data))).format == "JPEG"


def with_whereabouts(kind, **options):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", "<home/>")
    text.add_text("Comment", "At home")
    return picture(kind, colour="red", xmp=b"<home/>", comment="At home", pnginfo=text, **options)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("PNG", {"exif": on_its_side()}),
        ("PNG", {"mode": "RGBA"}),
        ("WEBP", {"exif": on_its_side()}),
        ("WEBP", {"mode": "RGBA", "lossless": True}),
        ("JPEG", {}),
        ("JPEG", {"mode": "CMYK", "progressive": True}),
    ],
)
async def test_a_reference_keeps_its_pixels_and_its_orientation_and_nothing_else(kind, options):
    data = with_whereabouts(kind, **options) + b"a video from home"
    sent = await as_reference(data)
    image = Image.open(io.BytesIO(sent))

    assert image.tobytes() == Image.open(io.BytesIO(data)).tobytes()
    assert dict(image.getexif()) == ({ExifTags.Base.Orientation: 6} if "exif" in options else {})
    assert b"home" not in sent
    assert b"Camera" not in sent


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
async def test_a_reference_with_no_metadata_is_sent_as_it_is(kind):
    assert await as_reference(picture(kind)) == picture(kind)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
@pytest.mark.parametrize("share", [0.5, 0.99])
async def test_a_reference_that_is_cut_off_is_refused(kind, share):
    whole = io.BytesIO()
    Image.effect_mandelbrot((200, 200), (-2, -1, 1, 1), 50).save(whole, kind)
    with pytest.raises(ValueError):
        await as_reference(whole.getvalue()[: int(whole.tell() * share)])
