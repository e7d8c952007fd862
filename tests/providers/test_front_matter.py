"""A cover's line goes into front matter as people write it, and nothing else changes."""

import pytest

from providers.front_matter import value_at, with_value

LINK = "images/a.webp"


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("key", "after"),
    [
        ("cover", "---\n# a note\ntitle: 'It''s'  # why\ntags: [a,\n  b]\n>cover: @\n---"),
        ("cover", "\ufeff---\ntext: |\n  cover: no\n>cover: @\n..."),
        ("cover", "---\ndate created: 2024-01-01\n>cover: @\n---"),
        ("cover", "---\n'title': A\n>cover: @\n---"),
        ("cover", "---\ncover:\n>  @\ntitle: A\n---"),
        ("cover.image", "---\ntitle: A\n>cover:\n>  image: @\n---"),
        ("cover.image", "---\ncover:\n>    image: @\n    alt: A\nimage: b.png\n---"),
        ("cover.image", "---\nother:\n  cover:\n    a: b\n>cover:\n>  image: @\n---"),
        ("cover", "+++\ntitle = 'A' # why\n>cover = @\n\n# theirs\n[extra]\ncover = 'b'\n+++"),
        ("cover.image", "+++\ntitle = 'A'\n>cover.image = @\n+++"),
        ("cover.image", "+++\ndate = 2024-01-01\n[cover]\n>  image = @\n  alt = 'A'\n+++"),
        ("cover", "+++\n>cover = @\nlist = [\n  [1],\n]\n+++"),
        ("cover.image", '{\n>  "cover": {"image": @},\n  "title": "A"\n}'),
    ],
)
def test_only_lines_are_added(key, after, end):
    """Those that begin with > are the added ones."""
    lines = f"{after}\n\nWords.\n".splitlines()
    before = end.join(line for line in lines if not line.startswith(">"))
    wanted = end.join(line.removeprefix(">").replace("@", f'"{LINK}"') for line in lines)
    assert value_at(before, key.split(".")) is None
    assert with_value(before, key.split("."), LINK) == wanted
    assert value_at(wanted, key.split(".")) == LINK


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("cover", "Words."),
        ("cover", '---\ncover: ""\n---\n'),
        ("cover", "+++\ncover = ''\n+++\n"),
        ("cover.image", "---\ncover: {alt: A}\n---\n"),
        ("cover.image", '---\ncover:\n  image: ""\n  alt: A\n---\n'),
    ],
)
def test_no_line_is_added_that_would_name_a_key_twice(key, text):
    assert with_value(text, key.split("."), LINK) is None


@pytest.mark.parametrize("key", ["cover", "cover.image"])
@pytest.mark.parametrize("front", ["cover: a.png", "Cover: 'a.png'", "cover:\n  image: a.png"])
def test_a_cover_that_is_set_is_found(key, front):
    assert value_at(f"---\n{front}\n---\n", key.split("."))
