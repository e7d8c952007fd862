"""The text that a set is published in: what of a message belongs to it, and how its pictures are put into it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from prompts import structures
from providers import posts
from providers.documents import Document
from providers.posts import Figure
from storage.records import Manuscript, Plan

IDEA_LENGTH = 500  # a longer text is worth publishing, even if no page quotes it
INSTRUCTION_LENGTH = 200
_NAMELESS = ("index", "_index", "readme")
_COUNT = (
    r"\b(?:\d+|two|three|four|five|six|seven|eight|nine|ten|twelve|fifteen|twenty|a few|some)[ -]"
    r"(?:\w+ )?(?:picture|image|illustration|page|pic)s?\b"
    r"|[\d两二三四五六七八九十几]+ ?[张張幅页頁](?:配?插?[图圖画畫]片?)?"
)
_FILLER = (
    r"\b(?:only|just|make|give|me|add|with|in|for|this|it|the|my|post|article|story|text|below|above|at|most|i|want"
    r"|need|illustrate|thanks|please|pls)\b|只要|帮我|给我|就行|就好|谢谢|[请請配画要吧]|[^\w#]"
)


def of_document(read: Document, file_name: str = "") -> Manuscript:
    path = PurePath(file_name)
    suffix, name = path.suffix.lower(), "" if path.stem.lower() in _NAMELESS else path.stem
    if suffix == ".pdf":
        return Manuscript(read.text, "pdf", name=name)
    return Manuscript(read.markdown, "plain" if suffix == ".txt" else "markdown", read.encoding, name, read.skipped)


def joined(several: Sequence[Manuscript]) -> Manuscript:
    if len(several) == 1:
        return several[0]
    text = "\n\n".join(each.text.lstrip("\ufeff").rstrip() for each in several).encode(errors="replace").decode()
    skipped = tuple(dict.fromkeys(kind for each in several for kind in each.skipped))
    return replace(several[0], text=text, encoding="utf-8", skipped=skipped)


def without_instruction(text: str, manuscript: Manuscript | None, plan: structures.Plan) -> Manuscript | None:
    """A pasted text may begin or end with words for the bot, which the planner names or which plainly ask."""
    given = manuscript or Manuscript(text)
    if given.form != "pasted":
        return manuscript

    def is_the_texts_own(words: str) -> bool:
        is_quoted = any(posts.quotes(words, each.after) for each in plan.pages or ())
        return is_quoted or len(words) > INSTRUCTION_LENGTH or words.strip("# ") == plan.title

    first, _break, rest = given.text.partition("\n")
    last, left = given.text.rpartition("\n")[2], given.text
    for words in (first if _asks(first, rest) else "", plan.instruction):
        if words and left.startswith(words) and not is_the_texts_own(words):
            left = re.sub(r"\A[ :：,，]*(?:[ \t]*\n)*", "", left.removeprefix(words))
    for words in (last if _asks(last) else "", plan.instruction):
        if words and left.endswith(words) and not is_the_texts_own(words):
            left = left.removesuffix(words).rstrip()
    return replace(given, text=left) if left.strip() and left != given.text else manuscript


def index_of(plan: Plan, figures: Sequence[Figure], cover: Figure | None) -> bytes:
    given = plan.manuscript or Manuscript(plan.text)
    is_typed_and_short = given.form == "pasted" and len(given.text) <= IDEA_LENGTH
    if given.form == "pdf":
        return posts.listed(plan.title, given.text, figures, cover).encode(errors="replace")
    if is_typed_and_short and not any(posts.quotes(given.text, page.after) for page in plan.pages):
        return posts.as_a_story(plan.title, figures, cover).encode(errors="replace")
    return with_pictures(given, figures, cover)


def with_pictures(given: Manuscript, figures: Sequence[Figure], cover: Figure | None) -> bytes:
    def spelt(words: str) -> str:  # Markdown reads a character reference anywhere
        return words.encode(given.encoding, "xmlcharrefreplace").decode(given.encoding)

    index = posts.illustrated(given.text, figures, cover, is_plain=given.form != "markdown", spelt=spelt)
    return index.encode(given.encoding, "surrogateescape")


def _asks(line: str, following: str = "") -> bool:
    """Only where it cannot be the text's own."""
    if re.match(r"(?s)\s*(---|\+\+\+) *\n[\w-]+ *[:=].*?\n\1 *\n", following):  # front matter is where a post begins
        return line.strip() not in ("---", "+++")
    if len(line) > INSTRUCTION_LENGTH or not re.search(_COUNT, line, re.IGNORECASE):
        return False
    is_all_that_it_says = not re.sub(f"{_COUNT}|{_FILLER}", "", line, flags=re.IGNORECASE)
    return is_all_that_it_says or bool(re.match(r"\s*# ", following))
