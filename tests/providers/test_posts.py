import pytest

from providers.posts import Figure, illustrated

PICTURE = "![A cat](1.png)"


@pytest.mark.parametrize(
    ("text", "after", "post"),
    [
        (
            "One.\nTwo **bold** words.\nThree.",
            "two bold words",
            f"One.\n\nTwo **bold** words.\n\n{PICTURE}\n\nThree.\n",
        ),
        ("A long\nline.\n\n\nNext.", "long line", f"A long\nline.\n\n{PICTURE}\n\nNext.\n"),
        (
            "```\nfirst()\n\n  second()\n```\n\nEnd.",
            "first()",
            f"```\nfirst()\n\n  second()\n```\n\n{PICTURE}\n\nEnd.\n",
        ),
        ("他说：“走吧。”\n完。", '他说:"走吧', f"他说：“走吧。”\n\n{PICTURE}\n\n完。\n"),
        ("Title\n\nOne.\nTwo.\nEnd.", "one", f"Title\n\nOne.\n\n{PICTURE}\n\nTwo.\n\nEnd.\n"),
        ("Title\n\n- One.\n- Two.\n- End.", "one", f"Title\n\n- One.\n- Two.\n- End.\n\n{PICTURE}\n"),
        ("One.\n\nTwo.", "…", f"One.\n\nTwo.\n\n{PICTURE}\n\nA cat\n"),
    ],
)
def test_a_picture_follows_the_paragraph_that_it_quotes(text, after, post):
    assert illustrated(text, [Figure("1.png", "A cat", after)]) == post


def test_a_caption_stays_text():
    assert (
        illustrated("x", [Figure("1.png", "# <img>\n](y)")])
        == "x\n\n![\\# \\<img\\> \\](y)](1.png)\n\n\\# \\<img\\> \\](y)\n"
    )
