import io
import json
import zipfile

import pypdf
import pytest

from providers import books
from studio.language import of_code


@pytest.mark.parametrize(
    ("tag", "face"), [("en-GB", "JP"), ("ja", "JP"), ("ko", "KR"), ("zh-hans", "SC"), ("zh-TW", "TC")]
)
def test_each_language_gets_its_own_letter_forms(tag, face):
    contents = {"title": "“骨”", "captions": ["a"], "language": of_code(tag), "proportion": 1}
    with zipfile.ZipFile(source := io.BytesIO(), "w") as parts:
        parts.writestr(books.CONTENTS, json.dumps(contents))
    pdf, _lacking = books.book_of(source)

    (font,) = pypdf.PdfReader(io.BytesIO(pdf)).pages[0]["/Resources"]["/Font"].values()
    assert f"CJK{face}" in font["/BaseFont"].upper()
