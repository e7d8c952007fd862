import pytest
from hypothesis import given
from hypothesis import strategies as st

from prompts.templates import as_variable, fill, split_values, variables_of


def test_variables_come_once_each_in_order():
    assert variables_of("{season}: a {animal} in {season}, {节气} {top_10}") == ["season", "animal", "节气", "top_10"]


@pytest.mark.parametrize(
    "text", ["{a.__class__}", "{a[0]}", "{a!r}", "{a:>9}", "{0}", "{}", "{ a }", '{"a": 1}', "}{a"]
)
def test_other_braces_are_text(text):
    assert variables_of(text) == []
    assert fill(text, {"a": "x", "0": "x"}) == text


@given(st.text())
def test_a_value_goes_in_as_it_is(value):
    assert fill("<{a}|{b}>", {"a": value + r"{b}\1", "b": "B"}) == f"<{value}" + r"{b}\1|B>"


def test_a_variable_without_a_value_stays():
    assert fill("{a} {b}", {"a": "x"}) == "x {b}"


@given(st.text())
def test_any_words_make_a_variable_or_nothing(words):
    name = as_variable(words)

    assert variables_of(f"{{{name}}}") == ([name] if name else [])


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("animal=grey heron season=late autumn", {"animal": "grey heron", "season": "late autumn"}),
        ('Season = "autumn", ANIMAL=“heron”', {"season": "autumn", "animal": "heron"}),
        ("animal=heron\nseason=", {"animal": "heron"}),
        ("animal=a sign with x=1", {"animal": "a sign with x=1"}),
        ("节气＝霜降，animal=鹤", {"节气": "霜降", "animal": "鹤"}),
        ("just a heron", {}),
    ],
)
def test_values_are_read_as_people_type_them(typed, values):
    assert split_values(typed, "{animal} {season} {节气}")[1] == values


def test_a_template_without_variables_takes_no_values():
    assert split_values("a=b", "A harbour") == ("a=b", {})
