"""Reads a Word file as Markdown. mammoth converts it, once what its reader would not see has been taken out."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import IO, Any

import mammoth
from bs4 import BeautifulSoup
from lxml import etree
from markdownify import MarkdownConverter

_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='Quote'] => blockquote > p:fresh
p[style-name='Intense Quote'] => blockquote > p:fresh
p[style-name='List Bullet 2'] => ul|ol > li > ul > li:fresh
p[style-name='List Number 2'] => ul|ol > li > ol > li:fresh
r[style-name='Emphasis'] => em
"""
_TEXT_PARTS = re.compile(r"(?:.*/)?(?:document\d*|footnotes|endnotes)\.xml")
# These carry no words, and mammoth holds each element in about a kilobyte.
_LOOKS = ("rFonts", "lang", "sz", "szCs", "color", "spacing", "ind", "jc", "proofErr", "shd", "tblPrEx", "tcBorders")
_WITHOUT_WORDS = re.compile(
    r"Pr\w*$|Range|: (?:v:|w:(?:perm|bookmark|ptab|tblGrid))|office-word:|schemas-microsoft-com"
)
_PARSER = etree.XMLParser(resolve_entities=False)


def read(file: IO[bytes], enough_text: int) -> tuple[str, set[str]]:
    """Its Markdown, and which of "pictures", "formulas" and "other" were skipped."""
    skipped = set[str]()

    def skip_picture(_picture: object) -> list[object]:
        skipped.add("pictures")
        return []

    with zipfile.ZipFile(file) as given, zipfile.ZipFile(seen := io.BytesIO(), "w") as parts:
        for name, data in _as_seen(given, enough_text):
            parts.writestr(name, data)
    result = mammoth.convert_to_html(
        seen, style_map=_STYLES, convert_image=skip_picture, include_embedded_style_map=False
    )
    for ignored in (each.message for each in result.messages if re.search("ignored|Could not", each.message)):
        if not _WITHOUT_WORDS.search(ignored):
            skipped.add("formulas" if "oMath" in ignored else "pictures" if "image" in ignored else "other")
    converter = MarkdownConverter(heading_style="ATX", bullets="-", escape_misc=True, table_infer_header=True)
    return converter.convert_soup(_with_real_links(result.value)).strip(), skipped


def _as_seen(archive: zipfile.ZipFile, enough_text: int) -> Iterator[tuple[str, bytes]]:
    names = [name for name in archive.namelist() if name.endswith((".xml", ".rels"))]
    styles = [etree.fromstring(archive.read(name), _PARSER) for name in names if name.endswith("/styles.xml")]
    hidden = _hidden_styles(styles[0]) if styles else set()
    for name in names:
        if not _TEXT_PARTS.fullmatch(name):
            yield name, archive.read(name)
            continue
        root, links = etree.fromstring(archive.read(name), _PARSER), re.sub(r"[^/]+$", r"_rels/\g<0>.rels", name)
        targets = (
            {each.get("Id") for each in etree.fromstring(archive.read(links), _PARSER)} if links in names else set()
        )
        _cut_short(root, enough_text)
        _take_out_the_unseen(root, hidden, targets)
        yield name, etree.tostring(root)


def _cut_short(root: Any, enough_text: int) -> None:
    """A text that is far too long is then refused for its length, and not for the memory that it takes."""
    for body in root.iterfind("{*}body"):
        for block in list(body):
            if enough_text < 0:
                body.remove(block)
            enough_text -= sum(len(each.text or "") for each in block.iter("{*}t"))


def _take_out_the_unseen(root: Any, hidden_styles: set[str | None], targets: set[str | None]) -> None:
    for run in list(root.iter("{*}r")):
        paragraph = next(run.iterancestors("{*}p"), run)
        styles = {_value(run.find("{*}rPr/{*}rStyle")), _value(paragraph.find("{*}pPr/{*}pStyle"))}
        is_hidden = _is_hidden(run)
        if is_hidden or (is_hidden is None and styles & hidden_styles):
            run[:] = run.findall("{*}fldChar") + run.findall("{*}instrText")  # a field must keep both its ends
    for ruby in list(root.iter("{*}ruby")):  # its base is the text, and the rest is only how to say that
        for base in ruby.iterfind("{*}rubyBase//{*}t"):
            ruby.addprevious(base)
        ruby.getparent().remove(ruby)
    for element in root.iter("{*}hyperlink", "{*}blip", "{*}imagedata"):
        for name in [name for name, value in element.items() if "relationships}" in name and value not in targets]:
            del element.attrib[name]
    etree.strip_tags(root, "{*}fldSimple", "{*}dir", "{*}bdo")
    etree.strip_elements(root, *(f"{{*}}{name}" for name in _LOOKS))


def _hidden_styles(styles: Any) -> set[str | None]:
    by_id = {_value(each, "styleId"): each for each in styles.iter("{*}style")}

    def is_hidden(style_id: str | None, depth: int = 0) -> bool:
        if (style := by_id.get(style_id)) is None or not style_id or depth > 20:
            return False
        own = _is_hidden(style)
        return is_hidden(_value(style.find("{*}basedOn")), depth + 1) if own is None else own

    return set(filter(is_hidden, by_id))


def _is_hidden(owner: Any) -> bool | None:
    """None if it leaves that to its style."""
    mark = owner.find("{*}rPr/{*}vanish")
    return None if mark is None else _value(mark) not in ("0", "false", "off")


def _value(element: Any, name: str = "val") -> str | None:
    """In whichever namespace, since a Strict file has its own."""
    return None if element is None else next((each for key, each in element.items() if key.endswith(name)), None)


def _with_real_links(html: str) -> BeautifulSoup:
    """One into the document itself would lead nowhere."""
    soup = BeautifulSoup(html, "html.parser")
    for link in soup.find_all("a"):
        if re.match("#(?:foot|end)note-ref", address := str(link.get("href", ""))):
            link.decompose()
        elif re.match("(?i)https?:|mailto:", address):
            link["href"] = address.replace(" ", "%20").replace("(", "%28").replace(")", "%29")
        else:
            link.unwrap()
    return soup
