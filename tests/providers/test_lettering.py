import io
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageChops, ImageStat

from providers import lettering, typesetting
from providers.lettering import breaks, inking
from providers.lettering.placing import PLACES
from storage.records import Lettering
from studio.lettering import without_its_words


def passage(text):
    return typesetting.passage(text, "en") if text else None


def changed(before, title="", inscription="", seal="", place=""):
    lettering.letter(after := before.copy(), lettering.Words(*map(passage, (title, inscription, seal)), place, place))
    return after, ImageChops.difference(before, after).convert("L").point(lambda value: 255 * (value > 50))


def brushwork(size):
    return (
        Image.frombytes("L", (size[0] // 6, size[1] // 6), random.Random(1).randbytes(size[0] * size[1]))
        .resize(size)
        .convert("RGB")
    )


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    size=st.sampled_from([(600, 340), (256, 768), (768, 256), (400, 400)]),
    title=st.sampled_from(
        ["", "A", "W" * 120, "Why it is so " * 9, "雪" * 120, "สุนัขจิ้งจอก" * 9, "ليلة\nقصة", "a\n" * 60]
    ),
    inscription=st.sampled_from(
        ["", "雪，" * 100, "雪" * 200, "word " * 40, "x" * 200, "…", "・・・", "a\n" * 100, "🦊"]
    ),
    seal=st.sampled_from(["一", "JK", "نور", "江雪山人"]),
    place=st.sampled_from(["", *PLACES]),
)
def test_words_always_keep_a_margin(size, title, inscription, seal, place):
    left, top, right, bottom = changed(Image.new("RGB", size, "ivory"), title, inscription, seal, place)[1].getbbox()
    assert min(left, top, size[0] - right, size[1] - bottom) >= 8


@pytest.mark.parametrize("drawn", [(0, 0), (400, 0)])
def test_words_keep_off_the_drawing(drawn):
    (picture := Image.new("RGB", (900, 504), "ivory")).paste(brushwork((500, 504)), drawn)
    assert not changed(picture, "Still Water", "独立寒秋", "明")[1].crop((*drawn, drawn[0] + 500, 504)).getbbox()


@pytest.mark.parametrize(("ground", "is_light"), [("ivory", False), ("#a07c45", False), ("midnightblue", True)])
def test_the_ink_suits_its_ground(ground, is_light):
    after, mask = changed(Image.new("RGB", (600, 340), ground), "Night")
    assert (ImageStat.Stat(after.convert("L"), mask).median[0] > 200) == is_light


def test_where_nothing_is_empty_the_ground_gives_way():
    after, _mask = changed(brushwork((600, 340)), "Night", place="centre")
    darkest, lightest = after.convert("L").crop((290, 135, 310, 147)).getextrema()  # just above the letters
    assert lightest - darkest < 110


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("The Sound of Falling Water", ["The Sound", "of Falling Water"]),
        ("Slow queries, and how to find them", ["Slow queries,", "and how to find them"]),
        ("缓存为什么会失效：一份指南", ["缓存为什么会失效：", "一份指南"]),
    ],
)
def test_a_title_breaks_where_a_reader_would_pause(text, lines):
    assert breaks.in_lines(text, 2)[0] == lines


@given(st.text("ab 雪，（“-", min_size=1, max_size=30), st.integers(1, 5))
@settings(derandomize=True)
def test_breaking_loses_nothing(text, count):
    assert "".join(breaks.in_lines(text, count)[0]).replace(" ", "") == text.replace(" ", "")


def test_columns_end_where_verses_do():
    columns = breaks.in_columns("千山鸟飞绝，万径人踪灭。孤舟蓑笠翁，《独钓》寒江雪。\n柳题", 12)
    assert list(map("".join, columns)) == ["千山鸟飞绝万径人踪灭", "孤舟蓑笠翁独钓寒江雪", "柳题"]


def test_a_seal_is_read_from_the_right():
    picture, signs = Image.new("RGB", (100, 100), "white"), [Image.new("L", (90, 90), 255), Image.new("L", (4, 4), 255)]
    inking.press_seal(picture, signs, (0, 0), 100, from_the_right=True)
    halves = [ImageStat.Stat(picture.crop((each, 0, each + 50, 100))).mean[1] for each in (0, 50)]
    assert halves[1] > halves[0]


@pytest.mark.parametrize("is_busy", [False, True])
async def test_a_large_picture_is_lettered_at_its_own_size_in_a_child(is_busy):
    (brushwork((480, 270)).resize((3840, 2160)) if is_busy else Image.new("RGB", (3840, 2160), "ivory")).save(
        file := io.BytesIO(), "PNG", compress_level=1
    )
    words = lettering.Words(
        passage("Why your cache is a promise that you cannot keep"), passage("独立寒秋"), passage("明")
    )
    after = Image.open(io.BytesIO(await lettering.lettered(file, words)))
    assert (after.size, after.format) == ((3840, 2160), "PNG") and after.convert("L").getextrema()[0] < 80


def test_a_date_keeps_its_parts():
    assert list(map("".join, breaks.in_columns("秋日作。\n2024.10.1", 12))) == ["秋日作", "2024·10·1"]


@pytest.mark.parametrize("place", PLACES)
def test_an_inscription_makes_way_for_a_title_in_the_same_place(place):
    paper = Image.new("RGB", (900, 504), "ivory")
    (alone, mask), (both, _mask) = (
        changed(paper, "Still Water", place=place),
        changed(paper, "Still Water", "独立寒秋", place=place),
    )
    assert alone != both and alone.crop(mask.getbbox()) == both.crop(mask.getbbox())


@pytest.mark.parametrize(
    ("prompt", "sent"),
    [
        ('A crane with the title "Go, now" above it. Ink.', "A crane. Ink."),
        ('A poster titled "Go, now", in ink.', "A poster, in ink."),
        ('A crane. "Go, now." Ink.', "A crane. Ink."),
        ('A crane. The words "Go, now" float above, and a boat drifts.', "A crane. and a boat drifts."),
        ('A shop whose sign reads "Go, now". Ink.', 'A shop whose sign reads "Go, now". Ink.'),
    ],
)
def test_a_prompt_loses_the_letterings_words_and_keeps_its_scene(prompt, sent):
    assert without_its_words(prompt, Lettering("Go, now")) == sent


@pytest.mark.parametrize("last", ["丙午冬安之写", "丙午冬月 安之写于杭州", "丙午冬月录王安石诗安之写于杭州", ""])
def test_a_signature_is_one_small_column(last):
    poem = "墙角数枝梅，凌寒独自开。\n遥知不是雪，为有暗香来。"
    for shape in lettering._beside(lettering.Words(None, passage(f"{poem}\n{last}"), None)):
        small = ["".join(each["signs"]) for each in shape.block["columns"] if each["size"] < 1]
        assert small == ([last] if last else [])


def test_a_long_signature_is_broken_at_a_space():
    text = "墙角数枝梅，凌寒独自开。\n王安石詩 丙午冬月 林溪寫於杭州西湖"
    [shape] = lettering._beside(lettering.Words(None, passage(text), None))
    assert ["".join(each["signs"]) for each in shape.block["columns"][2:]] == ["王安石詩 丙午冬月", "林溪寫於杭州西湖"]


@pytest.mark.parametrize(
    ("last", "is_signed"),
    [
        *((f"试问卷帘人，却道海棠依旧{end}", False) for end in ("。", "", "。”", "……")),
        *((each, False) for each in ("祝你18岁生日快乐！", "知否，知否", "争渡，争渡，惊起鸥鹭", "妈妈，我想你了")),
        *((each, False) for each in ("妈妈，想你了", "你的笑，于我是光。")),
        *(
            (each, True)
            for each in (
                "丙午冬月，安之。",
                "安之写于杭州西湖。",
                "——李白。",
                "李白《静夜思》。",
                "二〇二六年冬，林溪。",
                "林溪敬赠。",
                "冬月，安之",
                "赠妈妈，林溪",
                "安之，于杭州",
                "林溪，于西湖畔",
                "林溪，2026",
                "2026.1.2，林溪。",
            )
        ),
    ],
)
def test_a_poem_of_uneven_verses_keeps_its_last_line(last, is_signed):
    _poem, signature = breaks.apart_from_its_signature(f"昨夜雨疏风骤，浓睡不消残酒。\n{last}")
    assert bool(signature) == is_signed
