"""Telling a language from an app's tag and from a script."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handlers.ui import language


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
    ],
)
def test_the_script_decides_and_the_app_breaks_ties(words, app, expected):
    assert language.of_words(words, app) == expected


@given(st.text(), st.text(max_size=8))
def test_whatever_is_chosen_can_be_named_to_the_translator(words, tag):
    app = language.of_code(tag) or "en"
    assert language.english_name(language.of_words(words, app) or app)
