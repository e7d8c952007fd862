"""Documents as people save them, through the real readers in their own process."""

import io
import zipfile

import docx
import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from providers import child, documents

SENTENCE = "A cache is a promise."


def read(data, suffix):
    return documents.read(io.BytesIO(data), suffix)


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
