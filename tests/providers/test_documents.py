"""Documents as people save them, through the real readers in their own process."""

import io
import zipfile

import docx
import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from providers import child, documents

SENTENCE = "A cache is a promise."


async def read(data, suffix):
    return (await documents.read(io.BytesIO(data), suffix)).text


def word_file(body, styles=""):
    docx.Document().save(blank := io.BytesIO())
    with zipfile.ZipFile(blank) as given, zipfile.ZipFile(file := io.BytesIO(), "w") as parts:
        for name in given.namelist():
            text = given.read(name).replace(b"<w:body>", f"<w:body>{body}".encode())
            parts.writestr(name, text.replace(b"</w:styles>", f"{styles}</w:styles>".encode()))
    return documents.document_of(file, ".docx")


def run(text, manner=""):
    return f'<w:r><w:rPr>{manner}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def pdf(text=SENTENCE, **passwords):
    def named(**entries):
        return DictionaryObject({NameObject(f"/{name}"): value for name, value in entries.items()})

    writer, content, file = pypdf.PdfWriter(), DecodedStreamObject(), io.BytesIO()
    page = writer.add_blank_page(300, 300)
    font = named(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    page[NameObject("/Resources")] = named(Font=named(F1=font))
    content.set_data(f"BT /F1 12 Tf 20 200 Td ({text}) Tj ET".encode())
    page.replace_contents(content)
    if passwords:
        writer.encrypt(**passwords, algorithm="AES-128")
    writer.write(file)
    return file.getvalue()


async def test_a_word_file_gives_its_paragraphs_and_tables_in_order():
    document, file = docx.Document(), io.BytesIO()
    document.add_heading("缓存")
    document.add_table(1, 1).cell(0, 0).text = "In a cell"
    document.add_paragraph("A cache is ").add_run("a promise.").bold = True
    document.save(file)
    assert await read(file.getvalue(), ".docx") == f"缓存\nIn a cell\n{SENTENCE}"


@pytest.mark.parametrize("passwords", [{}, {"user_password": "", "owner_password": "no printing"}])
async def test_a_pdf_that_opens_without_a_password_is_read(passwords):
    assert await read(pdf(**passwords), ".pdf") == SENTENCE


async def test_a_pdf_that_needs_a_password_says_so():
    with pytest.raises(documents.Locked):
        await read(pdf(user_password="secret"), ".pdf")


async def test_a_scan_has_no_text():
    assert await read(pdf(""), ".pdf") == ""


@pytest.mark.parametrize("suffix", [".docx", ".pdf"])
async def test_a_damaged_file_is_unreadable(suffix):
    with pytest.raises(documents.Unreadable) as raised:
        await read(b"PK not really", suffix)
    assert raised.type is documents.Unreadable


async def test_a_file_that_unpacks_past_the_limit_is_refused():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(51 * 2**20))
    with pytest.raises(documents.TooLarge):
        await read(file.getvalue(), ".docx")


async def test_a_reader_that_takes_too_long_is_stopped(monkeypatch):
    monkeypatch.setattr(child, "SECONDS", 0)
    with pytest.raises(documents.TooSlow):
        await read(pdf(), ".pdf")


HIDDEN_STYLES = """<w:style w:type="character" w:styleId="Note"><w:rPr><w:vanish/></w:rPr></w:style>
<w:style w:type="character" w:styleId="Aside"><w:basedOn w:val="Note"/></w:style>"""


@pytest.mark.parametrize(
    ("inside", "markdown"),
    [
        (run("Seen") + run(" secret", "<w:vanish/>") + run(" too", '<w:vanish w:val="0"/>'), "Seen too"),
        (run("Seen") + run(" secret", '<w:rStyle w:val="Aside"/>'), "Seen"),
        (f"<w:r><w:ruby><w:rt>{run('かん')}</w:rt><w:rubyBase>{run('漢')}</w:rubyBase></w:ruby></w:r>", "漢"),
        (f'<w:hyperlink r:id="rId99">{run("Nowhere")}</w:hyperlink>', "Nowhere"),
        (
            f"<w:moveFrom>{run('Once')}</w:moveFrom><w:ins>{run('Only ')}</w:ins><w:moveTo>{run('once')}</w:moveTo>",
            "Only once",
        ),
        (f'<w:fldSimple w:instr="DATE">{run("Today")}</w:fldSimple>', "Today"),
        (run("# 1 * &lt;b&gt;"), r"\# 1 \* \<b\>"),
        ('<w:pPr><w:pStyle w:val="ListBullet"/></w:pPr>' + run("Bold", "<w:b/>"), "- **Bold**"),
        ('<w:pPr><w:pStyle w:val="Heading2"/></w:pPr>' + run("Part"), "## Part"),
    ],
)
def test_a_word_file_becomes_what_its_reader_sees(inside, markdown):
    read = word_file(f"<w:p>{inside}</w:p>", HIDDEN_STYLES)
    assert (read.markdown, read.skipped) == (f"{markdown}\n", ())


def test_a_formula_is_reported_as_skipped():
    assert word_file(f"<w:p>{run('So')}<m:oMath><m:r><m:t>x</m:t></m:r></m:oMath></w:p>").skipped == ("formulas",)


def test_a_page_becomes_what_its_reader_sees():
    page = f"""<html><head><title>Caches</title></head><body><article>
        <p>
            {SENTENCE * 20}
            See <a href="../more">more</a>.
        </p>
        <p hidden>secret</p><p style="Display: none">secret</p>
        <h2>Why</h2><ul><li>
                  It goes stale.</li></ul><pre><code>a\n  b</code></pre></article></body></html>"""
    read = documents.document_of(io.BytesIO(page.encode()), ".html", "https://blog.test/posts/one")
    assert [each.strip() for each in read.markdown.split("\n\n")] == [
        "# Caches",
        f"{SENTENCE * 20} See [more](https://blog.test/more).",
        "## Why",
        "- It goes stale.",
        "```\na\n  b\n```",
    ]
    assert read.text.startswith("Caches\nA cache") and "http" not in read.text


def test_a_letter_with_two_codes_keeps_its_own():
    data = "キャッシュは鮮度と引き換えに速度を得る。".encode("cp932") * 3 + b"\xfb\xfc\x8b\xb4\r\n"
    read = documents.document_of(io.BytesIO(data), ".md")
    assert read.text.endswith("髙橋") and read.markdown.encode(read.encoding, "surrogateescape") == data
