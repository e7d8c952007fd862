import pytest

from prompts.styles import DEFAULT_STYLE, NO_STYLE, Styles

WOODCUT = 'name = "木刻"\ndescription = "Bold cuts."\n'


def test_the_promised_styles_ship_with_the_default_first_and_none_last():
    first, *others, last = (style.key for style in Styles())

    assert (first, last) == (DEFAULT_STYLE, NO_STYLE)
    assert set(others) >= {"shanshui", "gongbi", "baimiao", "blue-green", "ukiyo-e", "watercolour"}
    assert [style.key for style in Styles() if not style.description] == [NO_STYLE]
    assert "slightly yellowed rice paper" in Styles()[DEFAULT_STYLE].description


def test_any_other_text_is_a_style_in_ones_own_words():
    assert "soft pencil" not in Styles()
    assert Styles()["soft pencil"].description == "soft pencil"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_folder_adds_styles_and_replaces_those_of_the_same_name(tmp_path, encoding):
    for name in ("木刻.toml", "ink-wash.toml"):
        (tmp_path / name).write_text(WOODCUT, encoding, newline="\r\n")
    for litter in ("._木刻.toml", "notes.txt"):
        (tmp_path / litter).write_bytes(b"\xff")
    styles = Styles(tmp_path)

    assert styles["木刻"].description == styles["ink-wash"].description == "Bold cuts."
    assert len(list(styles)) == len(list(Styles())) + 1


@pytest.mark.parametrize(
    ("name", "data", "problem"),
    [
        ("woodcut", b'name = "Woodcut"', "description"),
        ("woodcut", b'name = " "\ndescription = ""', "name"),
        ("woodcut", WOODCUT.encode() + b"colour = 1", "colour"),
        ("woodcut", b"name = Woodcut", "line 1"),
        ("woodcut", WOODCUT.encode("utf-16"), "UTF-8"),
        ("wood.cut", WOODCUT.encode(), "letters, digits and hyphens"),
        ("木" * 11, WOODCUT.encode(), "30 bytes"),
    ],
    ids=["missing", "blank", "unknown", "syntax", "encoding", "name", "long name"],
)
def test_a_file_that_is_no_style_is_named_with_its_fault(tmp_path, name, data, problem):
    (tmp_path / f"{name}.toml").write_bytes(data)

    with pytest.raises(ValueError, match=f"{name}.toml: .*{problem}"):
        Styles(tmp_path)
