"""What is left of a model's text once reasoning and control tags are out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prompts.tags import without_control_tags, without_control_tags_so_far
from providers import markup

OPEN, CLOSE = "<sd_cpp_extra_args>", "</sd_cpp_extra_args>"
tangles = st.lists(st.sampled_from([OPEN, CLOSE, OPEN.upper(), OPEN[:8], OPEN[8:], "<think>", "</think>", "{", "a"]))


def clean(reply):
    return without_control_tags(markup.answer_in(reply))


@pytest.mark.parametrize(
    ("reply", "prompt"),
    [
        ("  A crane.\n", "A crane."),
        ("<think>Hm.\nYes.</think>\n\nA crane.", "A crane."),
        ("Hm, the template opened this.</think>A crane.", "A crane."),
        ("<think>a</think>A <think>b</think>crane.", "A crane."),
        ("<think>Never done", ""),
        (f'A crane.{OPEN}{{"seed": 1}}{CLOSE}', "A crane."),
        (f'A crane. {OPEN} {{"seed": 1', "A crane."),
        ("A <b>crane</b> & {a pine}, 2 < 3", "A <b>crane</b> & {a pine}, 2 < 3"),
        ("A crane \ud83c\udfa8\0.", "A crane 🎨."),
    ],
)
def test_the_prompt_is_the_reply_less_reasoning_and_control_tags(reply, prompt):
    assert clean(reply) == prompt


@given(tangles.map("".join))
def test_no_arrangement_of_tags_carries_one_through(text):
    assert OPEN not in clean(text).lower()
    assert OPEN not in without_control_tags(text).lower()


@pytest.mark.parametrize(
    "reply",
    ["<think>Hm.</think>A crane.", "<THINK>Hm.</THINK>A crane.", f'A crane.{OPEN}{{"seed": 1}}{CLOSE} A pine.'],
)
def test_wherever_a_stream_stops_it_shows_only_a_beginning_of_the_prompt(reply):
    for end in range(len(reply) + 1):
        assert clean(reply).startswith(without_control_tags_so_far(markup.answer_so_far(reply[:end])))
