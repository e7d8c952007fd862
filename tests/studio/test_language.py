"""Telling a language from an app's tag and from a script."""

import json

import pytest
from babel import Locale, localedata
from hypothesis import given
from hypothesis import strategies as st

from studio import language


@pytest.mark.parametrize(
    ("tag", "expected"),
    [("en-GB", "en"), ("zh", "zh_Hans"), ("zh-hans", "zh_Hans"), ("zh-TW", "zh_Hant"), ("xx", None), (None, None)],
)
def test_an_apps_tag_names_a_language(tag, expected):
    assert language.of_code(tag) == expected


@pytest.mark.parametrize(
    ("words", "app", "expected"),
    [
        ("孤舟蓑笠翁，独钓寒江雪", "en", "zh_Hans"),
        ("一隻鶴", "zh_Hant", "zh_Hant"),
        ("一只猫在用 MacBook", "en", "zh_Hans"),
        ("一只鹤 https://example.com/a-very-long-address-in-latin-letters", "en", "zh_Hans"),
        ('A shop door with a sign that says "春风"', "en", "en"),
        ("松の上の鶴", "en", "ja"),
        ("소나무 위의 학", "en", "ko"),
        ("журавель", "uk", "uk"),
        ("une grue", "fr", "fr"),
        ("🎨 16:9", "fr", None),
        ("4K", "en", None),
        ("4k ultra hd", "en", None),
        ("iphone 15 pro max", "en", None),
        ("加上 iphone 15 pro max", "en", "zh_Hans"),
        ("换成 pixel art", "en", "zh_Hans"),
        ("iPhone 放在桌上", "en", "zh_Hans"),
        ("春风 written on a shop door", "en", "en"),
        ("Add 福", "en", None),
        ("nice ¯\\_(ツ)_/¯", "en", None),
        ("एक बिल्ली", "en", "hi"),
        ("iPhone 15 Pro Max", "en", None),
        ("加上 iPhone 15 Pro Max", "en", "zh_Hans"),
        ("a crane on a pine", "zh_Hans", None),
        ("畫一隻在松樹上的鶴，遠處有雲霧", "en", "zh_Hant"),
        ("画一只鹤", "zh_Hant", "zh_Hans"),
        ("山水", "ja", "ja"),
        ("Намалюй їжака біля річки", "en", "uk"),
        ("Нарисуй ёжика у реки", "uk", "ru"),
        ("یک گربه کنار رودخانه", "en", "fa"),
        ("قطة بجانب النهر", "en", "ar"),
    ],
)
def test_the_script_decides_and_the_app_breaks_ties(words, app, expected):
    assert language.of_words(words, app) == expected


@given(st.text(), st.text(max_size=8))
def test_whatever_is_chosen_can_be_named_to_the_translator(words, tag):
    app = language.of_code(tag) or "en"
    assert language.english_name(language.of_words(words, app) or app)


@pytest.mark.parametrize(
    ("words", "habit", "expected"),
    [
        ("4K", "zh_Hans", "zh_Hans"),
        ("加上月亮", "zh_Hant", "zh_Hant"),
        ("ще один кот", "uk", "uk"),
        ("add a moon", "uk", "en"),
    ],
)
def test_a_habit_holds_until_the_words_show_another_language(words, habit, expected):
    assert language.of_person(words, habit, "en") == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("英文", "en"),
        ("French", "fr"),
        ("français", "fr"),
        ("繁体中文", "zh_Hant"),
        ("汉语", "zh_Hans"),
        ("فارسی", "fa"),
        ("Französisch", "fr"),
        ("Русский", "ru"),
        ("日本語", "ja"),
        ("Español", "es"),
        ("Deutsch", "de"),
        ("Farsi", "fa"),
        ("mandarin", "zh_Hans"),
        ("Chinese (Traditional)", "zh_Hant"),
        ("Chinese Simplified", "zh_Hans"),
        ("繁體中文", "zh_Hant"),
        ("Portuguese (Brazil)", "pt"),
        ("Bahasa Indonesia", "id"),
        ("Francais", "fr"),
        ("Turkce", "tr"),
        ("Tiếng Việt", "vi"),
        ("Norwegian Bokmal", "nb"),
        ("pt-BR", "pt"),
        ("(", None),
        ("nonsense", None),
    ],
)
def test_a_language_is_known_by_its_name_as_people_type_it(name, expected):
    assert language.of_name(name, ["en", "zh_Hans", "zh_Hant", "de"]) == expected


def test_the_own_names_are_babels():
    for code, name in json.loads(language.OWN_NAMES.read_text("utf-8")).items():
        assert Locale.parse(code).get_language_name() == name
        localedata.clear_caches()
