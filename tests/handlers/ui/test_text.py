"""Splitting, clipping and escaping, for any text."""

from hypothesis import given
from hypothesis import strategies as st

from handlers.ui import card_layout
from handlers.ui.messenger import Content
from handlers.ui.text import MESSAGE_LENGTH, bold, copyable, italic, lines, paragraphs, split
from prompts.styles import Styles
from sandbox.telegram.markup import parse_html
from storage.records import Draft, Prompt, Request
from studio.words import clip

PIECES = ["<", ">", "&", "&amp;", "</pre>", "<b>", '"', "'", "{}", "{0}", "%s", "_", " ", "\n", "。", "鹤", "🎨", "a"]
STYLES = Styles(None)
texts = st.lists(st.sampled_from(PIECES), max_size=60).map("".join)
words = texts.map(lambda text: f"a{text}z")
lengths = st.sampled_from([1, 500, 2999, 3000, 3001, 9000]) | st.integers(1, 9000)


def as_telegram_shows(text):
    return parse_html(Content(text).html, {})[0]


@given(texts, st.integers(1, 40))
def test_pieces_fit_are_never_blank_and_lose_no_word(text, length):
    pieces = split(text, length)
    assert all(piece.strip() and len(piece) <= length for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


def test_a_cut_falls_at_a_line_break_before_a_word_break():
    assert split("one two\nsix ten end", 12) == ["one two\n", "six ten end"]
    assert split("one two three", 10) == ["one two ", "three"]


@given(texts, st.integers(1, 40))
def test_clipping_keeps_the_beginning_and_marks_the_cut(text, length):
    clipped = clip(text, length)
    assert len(clipped) <= length
    assert clipped == text or (len(text) > length and text.startswith(clipped.removesuffix("…")))


@given(words, st.sampled_from([str, bold, italic, copyable]))
def test_any_text_is_shown_as_typed(text, dress):
    assert as_telegram_shows(dress(text)) == text
    assert as_telegram_shows(paragraphs(lines(dress(text), None, text), text)) == f"{text}\n{text}\n\n{text}"


@given(st.text(st.characters(), max_size=20))
def test_any_text_can_be_put_on_the_wire(text):
    assert Content(f"a{text}\ud83c").html.encode()


@given(words, lengths, lengths, lengths)
def test_a_card_always_fits_one_message(text, prompt, translation, heard):
    def of_length(length):
        return (text * length)[:length]

    ids = dict.fromkeys(["id", "chat_id", "topic_id", "person_id", "turn_id", "parent_id", "root_id", "depth"], 1)
    draft = Draft(
        **ids,
        request=Request(text, of_length(heard), style="ink-wash", ratio="2.35:1"),
        subject=Prompt(),
        prompt=of_length(prompt),
        translation=of_length(translation),
        language="en",
    )
    card = card_layout.text(draft, STYLES, "⏳ Number 1000 in the queue · /cancel")
    assert len(as_telegram_shows(card)) <= MESSAGE_LENGTH
