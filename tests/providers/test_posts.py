import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from providers.posts import Figure, illustrated, listed

PICTURE, COVER = "![A cat](1.webp)", Figure("c.webp", "Cover")
WHOLES = [
    "A long\nHERE line.",
    "- One HERE\n\n  More\n- Two\n  - Three",
    "> One HERE\n>\n> Two",
    "| a |\n|---|\n| HERE |\n| b |",
    "```\nHERE <div>\n\n```",
    "~~~js\nHERE\n\n~~~\n{: .wide}",
    "$$\nHERE\n\ny\n$$",
    "\\begin{align}\nHERE\n\ny\n\\end{align}",
    '{{< note a="b" >}}\nHERE\n\n{{< figure >}}\n\n{{< note >}}x{{< /note >}}\n\n{{< /note >}}',
    "{{% tabs %}}\n\nHERE\n\n{{% /tabs %}}",
    "{% highlight ruby %}\nHERE\n\nend\n{% endhighlight %}",
    "<details>\n\nHERE `</details>`\n\nMore\n\n</details>",
    "<Tabs>\n\nHERE\n\n<Tab />\n\n</Tabs>",
    "<Chart\n  a='HERE'\n\nb={() => 1}\n/>",
    "export const meta = {\n  a: 'HERE',\n\nb: 1,\n}",
    ":::note\nHERE\n\nMore\n:::",
    "Text <!-- HERE\n\nmore -->",
    "[^1]: A note HERE\n\n    which goes on.",
    "A term HERE\n\n: Its meaning",
    "**You need HERE:**\n\n- One\n- Two",
    "运行 HERE：\n\n```\nls\n```",
]
FRONTS = ["", "---\ntitle: HERE\n\ntags: [a]\n---\n", "+++\ntitle = 'x'\n\n[a]\n+++\n\n", '{\n"title": "x"\n\n}\n']


def cat(after):
    return [Figure("1.webp", "A cat", after)]


@pytest.mark.parametrize("block", WHOLES)
def test_a_picture_follows_the_whole_of_its_block(block):
    assert illustrated(f"First.\n\n{block}\n\nLast.\n", cat("here")) == f"First.\n\n{block}\n\n{PICTURE}\n\nLast.\n"


@pytest.mark.parametrize("front", FRONTS)
def test_a_cover_follows_the_front_matter(front):
    head, _cover, rest = illustrated(f"{front}# Title\n", [], COVER).partition(COVER.line)
    assert (head.strip(), rest.strip()) == (front.strip(), "# Title")


@pytest.mark.parametrize(
    ("text", "after", "post"),
    [
        ("One.\nTwo **bold** words.\nThree.", "two bold words", f"One.\nTwo **bold** words.\n\n{PICTURE}\n\nThree."),
        ("他说：“走吧。”\n完。", '他说:"走吧', f"他说：“走吧。”\n\n{PICTURE}\n\n完。"),
        ("One.\nA long\nline that\nwraps.\n\nEnd.", "one", f"One.\nA long\nline that\nwraps.\n\n{PICTURE}\n\nEnd."),
        ("    One.\n\n    Two.", "one", f"    One.\n\n{PICTURE}\n\n    Two."),
        (
            "See [this](http://a.b/c) now.\n\nEnd.",
            "see this now",
            f"See [this](http://a.b/c) now.\n\n{PICTURE}\n\nEnd.",
        ),
        ("---\n\nOne.\n\nTwo $$.\n\n---\n\n$$", "one", f"---\n\nOne.\n\n{PICTURE}\n\nTwo $$.\n\n---\n\n$$"),
        ("# One\n\nOne.", "one", f"# One\n\nOne.\n\n{PICTURE}\n"),
        ("One.\n\nTwo.", "…", f"One.\n\nTwo.\n\n{PICTURE}\n"),
        ("One.\n\n```\nnever closed", "never", f"One.\n\n{PICTURE}\n\n```\nnever closed"),
    ],
)
def test_a_plain_text_may_have_a_paragraph_on_each_line(text, after, post):
    assert illustrated(text, cat(after), is_plain=True) == post


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    front=st.sampled_from(FRONTS),
    blocks=st.lists(st.sampled_from(WHOLES) | st.text("ab \t#-`>|*1.=\n\x0c\u2028", max_size=12), max_size=6),
    mark=st.sampled_from(["", "\ufeff"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    quotes=st.lists(st.sampled_from(["here", "a", "b", "1", ""]), max_size=3),
)
def test_only_picture_lines_are_added(front, blocks, mark, newline, quotes):
    body = "\n\n".join(["Start.", "Next.", *blocks])
    text = (mark + front + body).replace("\n", newline)
    post = illustrated(text, [Figure("1.webp", "A cat", each) for each in quotes], COVER)

    waiting = text.encode().splitlines(keepends=True)
    for line in post.encode().splitlines(keepends=True):
        if waiting and line in (waiting[0], waiting[0] + newline.encode() * (len(waiting) == 1)):
            waiting.pop(0)
        else:
            assert line.decode() in (newline, PICTURE + newline, COVER.line + newline)
    assert not waiting and post.count(".webp)") == len(quotes) + 1

    html = MarkdownIt().enable("table").render
    rendered = html(post.replace(newline, "\n").removeprefix(mark + front.rstrip()) + "\n")
    assert re.sub("<p><img [^>]*></p>\n", "", rendered) == html(body + "\n")


@settings(derandomize=True, deadline=None)
@given(st.text("a \n\\`*_[]()<>&;#{}%|$!~-1.", min_size=1).filter(str.strip))
def test_any_caption_is_safe_as_alt_text(caption):
    line = Figure("1.webp", caption).line
    [image] = MarkdownIt().enable("strikethrough").parseInline(line)[0].children
    assert "".join(each.content for each in image.children) == " ".join(caption.split())
    assert image.attrs["src"] == "1.webp" and not re.search(r"\{[{%]", line)


def test_a_pdfs_pictures_are_listed_under_their_sentences():
    text = "It began. A cache is a\npromise, e.g. this. It goes\nstale. The end."
    figures = [*cat("is a promise"), *cat("stale. The end"), *cat("not there")]
    assert listed("Caches", text, figures).split(f"\n\n{PICTURE}\n") == [
        "# Caches\n\n> A cache is a promise, e.g. this.",
        "\n> It goes stale. The end.",
        "\nA cat",
        "",
    ]
