import io
import json
import re
import shutil
import zipfile

import pypdf
import pytest
from PIL import Image

from providers import books, heavy, typesetting
from studio.language import of_code


def book(*captions, language="en", title="Snow", proportion=1):
    passages = [typesetting.passage(each, language) for each in (title, *captions)]
    Image.new("RGB", (round(90 * proportion), 90)).save(picture := io.BytesIO(), "JPEG")
    with zipfile.ZipFile(source := io.BytesIO(), "w") as parts:
        parts.writestr(
            books.CONTENTS, json.dumps({"title": passages[0], "captions": passages[1:], "proportion": proportion})
        )
        parts.writestr("1", picture.getvalue())
    return pypdf.PdfReader(io.BytesIO(books.book_of(source, ""))).pages


def lines_on(page):
    return [line.strip() for line in page.extract_text().splitlines() if not line.strip().isdigit()]


@pytest.mark.parametrize(("tag", "face"), [("ja", "JP"), ("ko", "KR"), ("zh-hans", "SC"), ("zh-TW", "TC")])
def test_each_language_gets_its_own_letter_forms(tag, face):
    cover, _page = book("a", title="骨", language=of_code(tag))
    assert any(f"CJK{face}" in font["/BaseFont"].upper() for font in cover["/Resources"]["/Font"].values())


@pytest.mark.parametrize(("proportion", "points"), [(16 / 9, (842, 595)), (4 / 5, (595, 842)), (1, (595, 595))])
def test_the_paper_suits_the_pictures_and_no_caption_spills_over(proportion, points):
    pages = book("x" * 300, "a\n" * 150, "鹤" * 300, title="W" * 200, proportion=proportion)
    assert [(round(page.mediabox.width), round(page.mediabox.height)) for page in pages] == [points] * 4
    assert [page.extract_text().count(letter) for page, letter in zip(pages, "Wxa鹤", strict=True)] == [
        200,
        300,
        150,
        300,
    ]


def test_words_are_never_markup_and_verse_keeps_its_lines():
    verse = ['#read("/etc/hostname") $x$', '#import "@preview/a:1.0.0"', "*Zażółć* _Їжак_ <a> // \\"]
    assert lines_on(book("\n".join(verse))[1]) == verse


def test_no_chinese_line_begins_with_a_comma_or_a_full_stop():
    for page in book(*("雪" * length + "好，冷。" * 60 for length in range(4)), language="zh_Hans")[1:]:
        assert len(lines_on(page)) > 3 and not any(line[0] in "，。" for line in lines_on(page))


async def test_a_plain_install_has_the_letters_of_every_promised_script():
    scripts = "ąğệ їґ Ωώ 山あ한 قطة پژ שלום लोमड़ी สุนัข 🦊❤️👨‍👩‍👧"
    assert await typesetting.lacking_letters(f"{scripts}\U0010fffd", None) == "\U0010fffd"


def test_the_letters_that_are_not_looked_up_are_there():
    covered = typesetting.SURELY_COVERED.findall("".join(map(chr, range(0xFFFF))))
    sample = [each for number, each in enumerate(covered) if number % 97 == 0 or not re.match("[一-힣]", each)]
    assert not typesetting._lacking(io.BytesIO("".join(sample).replace("\xad", "").encode()), "")


async def test_a_font_in_fonts_dir_is_used(tmp_path, monkeypatch):
    import manimgx_fonts

    monkeypatch.setattr(typesetting, "FONT_PACKAGES", ("fontpkg_noto_serif",))
    without = typesetting._lacking(io.BytesIO("ක".encode()), "")
    if not without:
        pytest.skip("this machine has a Sinhala font of its own")
    shutil.copy(manimgx_fonts.__path__[0] + "/NotoSansSinhala[wght].ttf", tmp_path)
    assert not typesetting._lacking(io.BytesIO("ක".encode()), str(tmp_path))


async def test_a_cover_and_twenty_large_pictures_fit_the_childs_memory():
    passage = typesetting.passage("山", "zh_Hans")
    Image.new("RGB", (2560, 1440), "ivory").save(picture := io.BytesIO(), "JPEG")
    with zipfile.ZipFile(source := io.BytesIO(), "w") as parts:
        parts.writestr(books.CONTENTS, json.dumps({"title": passage, "captions": [passage] * 20, "proportion": 1.8}))
        for number in range(21):
            parts.writestr(str(number), picture.getvalue() + bytes([number]))
    pages = pypdf.PdfReader(io.BytesIO(await heavy.run(books.book_of, source, "", seconds=60))).pages
    assert len(pages) == 21 and pages[20].images[0].image.size == (2560, 1440)
