"""Reading the writer's reply."""

import ast
import inspect
import re
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prompts import messages, tags
from prompts.tags import Tagged
from providers.markup import answer_in, answer_so_far
from studio import model_input

TABLE = {
    "no tags": ("A crane.\n\nIn ink.", Tagged("A crane.\n\nIn ink.")),
    "words alone": ("<say>不客气。</say>\n", Tagged(say="不客气。")),
    "all that lead": (
        "<ratio>9:16</ratio> <say>Done.</say>\n<style>pixel art</style><back>2</back><new/> A crane.",
        Tagged("A crane.", "Done.", "9:16", "pixel art", "2", is_new=True),
    ),
    "in the middle and at the end": ("A <ratio>1:1</ratio> crane.<say>Done.</say>", Tagged("A crane.", "Done.", "1:1")),
    "offers": ("<offer>Cover</offer><offer>ideas, sketches</offer>", Tagged(offers=("cover", "ideas", "sketches"))),
    "a flag as a pair": ("<retouch>Redden it.</retouch>", Tagged("Redden it.", is_retouch=True)),
    "odd spelling": (
        '< SAY >Done.< /Say ><new /><ratio kind="x">1:1</ratio>A',
        Tagged("A", "Done.", "1:1", is_new=True),
    ),
    "one inside another": ("<say>Now <ratio>1:1</ratio> square.</say>", Tagged(say="Now square.", ratio="1:1")),
    "a sentence left open": ("<say>Done.\nA crane.", Tagged("A crane.", "Done.")),
    "a sentence ended by a tag": ("<say>Done. <new/> A crane.", Tagged("A crane.", "Done.", is_new=True)),
    "a value left open": ("<ratio>9:16 A crane.", Tagged("A crane.", ratio="9:16")),
    "closed without its slash": ("<say>Done.<say> A crane.", Tagged("A crane.", "Done.")),
    "closed without its bracket": ("<say>Done.</say A crane.", Tagged("A crane.", "Done.")),
    "a value as an attribute": ('<ratio value="9:16"/>Three cranes.', Tagged("Three cranes.", ratio="9:16")),
    "a value after the name": ("<ratio=9:16><offer cover/>A.", Tagged("A.", ratio="9:16", offers=("cover",))),
    "empty": ("<say/><style/><back />Ink wash.", Tagged("Ink wash.")),
    "made up": ("<sketches/><response>A crane.</response>", Tagged("A crane.")),
    "the question copied whole": ("<history>1. a zebra</history><language>English</language>A.", Tagged("A.")),
    "never opened": ("A crane.</style>", Tagged("A crane.")),
    "cut off": ("A crane. <rat", Tagged("A crane.")),
    "halves around another": ("A <sa<new/>y> crane.", Tagged("A y> crane.", is_new=True)),
    "copied from the question": ("<new_request>\na crane\n</new_request>", Tagged("a crane")),
    "inside reasoning": ("<think><new/></think>A crane.", Tagged("A crane.")),
    "other brackets": ("A sign: <b>, 1 < new moon, <news>.", Tagged("A sign: <b>, 1 < new moon, <news>.")),
    "only a full stop": ("<say>Hello</say>.", Tagged(say="Hello")),
}
WORDS = st.text("ab 鹤.\n", max_size=12)
WELL_FORMED = st.one_of(
    WORDS,
    st.sampled_from(["<new/>", "<retouch/>", "<think>99</think>"]),
    st.builds("<say>{}</say>".format, WORDS),
    st.builds("<{0}>9:16</{0}>".format, st.sampled_from(["ratio", "style", "back", "offer"])),
)
SCRAPS = st.sampled_from(
    ["<", "</", ">", "/>", " ", "\n", "sa", "y", "say", "new", "ratio", "<say>", "</say>", "<new/>", "x"]
)
A_TAG = re.compile(rf"</?({'|'.join(tags.NAMES)})\b", re.IGNORECASE)


@pytest.mark.parametrize(("reply", "expected"), TABLE.values(), ids=TABLE)
def test_a_reply_is_read(reply, expected):
    assert tags.read(answer_in(reply)) == expected


@given(st.lists(WELL_FORMED, max_size=8).map("".join), st.lists(st.integers(1, 9), min_size=1))
def test_however_a_reply_is_cut_the_result_is_the_same_and_no_part_of_a_tag_shows(reply, sizes):
    whole = tags.read(answer_in(reply))
    for end in [*accumulate(sizes), len(reply)]:
        so_far = tags.read_so_far(answer_so_far(reply[:end]))
        assert set(so_far.prompt + so_far.say) <= set("ab 鹤.\n")
        assert whole.prompt.startswith(so_far.prompt)
        assert whole.say.startswith(so_far.say)
    assert so_far == whole


@given(st.lists(SCRAPS, max_size=14).map("".join))
def test_no_misuse_leaves_a_tag_in_the_text(reply):
    for read in (tags.read(reply), tags.read_so_far(reply)):
        assert not A_TAG.search(f"{read.prompt}|{read.say}|{read.style}")
    assert not A_TAG.search(tags.without_tags(reply))
    assert not A_TAG.search(tags.as_text(reply))


def test_every_part_of_the_writers_message_is_known_as_a_tag():
    calls = [node for node in ast.walk(ast.parse(inspect.getsource(model_input))) if isinstance(node, ast.Call)]
    (call,) = [each for each in calls if ast.unparse(each).startswith("messages.call('writer'")]
    names = [part.arg for part in call.keywords if part.arg] + ["intent", "article", "wishes", "characters"]
    message = messages.call("writer", **dict.fromkeys(names, "x"))[1]["content"]
    assert "<new_request>" in message
    assert "<" not in tags.read(message).prompt
