"""What index.md makes of each way in which a text can come."""

import io
import json

import docx
import pytest
from PIL import Image

from sandbox.models import Reply

BODY = "The otter feared the river. " * 9 + "\n\nA heron showed her the ford."
POST = f"---\ntitle: Café\n---\n\n{BODY}\n"
PAGES = [
    {"caption": "水獭", "prompt": "An otter.", "after": "feared the river"},
    {"caption": "A heron", "prompt": "A heron.", "after": "showed her the ford"},
]


@pytest.fixture
def published(private, models, files_of):
    async def publish(send, pages=PAGES, **more):
        models.chat.script(Reply(json.dumps({"title": "Ford", "pages": pages} | more), role="planner"))
        send()
        private.press(await private.next_with("Prompts"), "Approve")
        return await files_of(private, await private.next_with("PDF"))

    return publish


def own_text(files):
    return "\n\n".join(each for each in files["index.md"].decode().split("\n\n") if not each.startswith("!["))


@pytest.mark.parametrize(
    ("encoding", "mark", "caption"),
    [("utf-8", "\ufeff", "水獭"), ("utf-16-be", "\ufeff", "水獭"), ("cp1252", "", "&#27700;&#29549;")],
)
async def test_a_post_from_windows_comes_back_in_its_own_bytes(private, published, encoding, mark, caption):
    def saved(text):
        return (mark + text).replace("\n", "\r\n").encode(encoding)

    files = await published(lambda: private.send_document("My Post.mdx", saved(POST), "/illustrate two please"))
    first, second = f"![{caption}](images/my-post-01.webp)", "![A heron](images/my-post-02.webp)"
    assert files["index.md"] == saved(POST.replace("\nA heron", f"\n{first}\n\nA heron") + f"\n{second}\n")
    assert Image.open(io.BytesIO(files["images/my-post-01.webp"])).format == "WEBP"


async def test_a_stray_byte_comes_back_too(private, published):
    data = b"\xef\xbb\xbf" + POST.encode().replace(b"heron", b"her\xe9on\x81")
    assert b"her\xe9on\x81" in (await published(lambda: private.send_document("a.md", data, "/illustrate")))["index.md"]


@pytest.mark.parametrize(
    ("message", "named"),
    [
        (f"three pictures please\n\n{BODY}", ""),
        (f"{BODY}\n\nonly 2 pictures", ""),
        (f"请配三张图\n{BODY}", ""),
        (f"make it gloomy: {BODY}", "make it gloomy"),
        (BODY, "The otter feared the river."),
    ],
)
async def test_words_for_the_bot_are_no_part_of_a_pasted_post(private, published, message, named):
    assert own_text(await published(lambda: private.say(f"/illustrate {message}"), instruction=named)) == BODY


@pytest.mark.parametrize(
    "story",
    [
        f"Three pictures hung on the wall.\n\n{BODY}\n\nIf you bake it, please send me some pictures!",
        f"他请我看了两张画。\n\n{BODY}\n\n详情请见第3页。",
        f"Soup\n---\nServes: 4\n\n{BODY}",
    ],
)
async def test_a_texts_own_lines_are_not_taken_for_an_instruction(private, published, story):
    assert own_text(await published(lambda: private.say(f"/illustrate {story}"))) == story


async def test_marks_beside_punctuation_are_still_marks(private, published):
    marks = [{"type": "bot_command", "offset": 0, "length": 11}, {"type": "bold", "offset": 14, "length": 4}]
    marks += [{"type": "text_link", "offset": 20, "length": 3, "url": "https://example.org/"}]
    files = await published(
        lambda: private.say(f"/illustrate 他说「重要」的!点]这\n\n{BODY}", extra={"entities": marks})
    )
    assert own_text(files).startswith("他说「**重要**」的\\![点\\]这](https://example.org/)\n")


async def test_a_post_that_is_replied_to_gets_back_its_links_and_marks(private, published, at_rest):
    text = "🦦 The otter feared the river.\nx = 1\nA heron showed her the ford." + " So." * 40
    marks = [
        {"type": "text_link", "offset": 7, "length": 6, "url": "https://example.org/a (b)"},
        {"type": "bold", "offset": 7, "length": 12},
        {"type": "pre", "offset": 31, "length": 5, "language": "py"},
        {"type": "blockquote", "offset": 37, "length": 188},
    ]
    post = private.say(text, extra={"entities": marks})
    await at_rest()
    files = await published(lambda: private.say("/illustrate be gloomy", reply_to=post))
    assert own_text(files) == (
        "🦦 The **[otter](https://example.org/a%20%28b%29) feared** the river.\n\n"
        "```py\nx = 1\n```\n> A heron showed her the ford." + " So." * 40
    )


async def test_an_idea_is_no_text_so_the_captions_tell_the_story(private, published):
    pages = [page | {"after": ""} for page in PAGES]
    assert (
        own_text(await published(lambda: private.say("/illustrate an otter"), pages)) == "# Ford\n\n水獭\n\nA heron\n"
    )


async def test_what_a_word_file_loses_is_told_on_the_plan_and_with_the_zip(private, published, photo):
    document, file = docx.Document(), io.BytesIO()
    document.add_heading("Ford", 1)
    document.add_paragraph(BODY)
    document.add_picture(io.BytesIO(photo()))
    document.save(file)
    files = await published(lambda: private.send_document("ford.docx", file.getvalue(), "/illustrate"))
    assert files["index.md"].startswith(b"# Ford\n")
    assert sum("its own pictures" in each.text for each in private.chat.bot_messages) == 2


async def test_new_pictures_take_no_name_that_the_post_has(private, published):
    post = f"{BODY}\n\n![mine](images/post-01.webp)\n".encode()
    files = await published(lambda: private.send_document("post ❄️.md", post, "/illustrate"))
    assert [name for name in files if "webp" in name] == ["images/post-2-01.webp", "images/post-2-02.webp"]
