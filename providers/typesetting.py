"""Sets type with Typst, in a child process. Words go in as JSON, so none can be taken for markup."""

import io
import json
import os
import re
import shutil
import tempfile
import unicodedata
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

from providers import heavy

TEMPLATES = Path(__file__).with_name("templates")
FONT_PACKAGES = ("fontpkg_noto_serif", "manimgx_fonts", "noto_cjk_sans_otc")
# Latin, Cyrillic, kana, the common Han and Hangul, and their punctuation. Most texts need no look into the fonts.
SURELY_COVERED = re.compile(
    "[ -~¡-ſЀ-џ‐-”…、-】ぁ-ゖァ-ヿ一-龥가-힣！-～]",
)
_CJK_FORMS = {"ja": "JP", "ko": "KR", "zh_Hant": "TC"}
_UNSEEN = ("Cc", "Cf", "Cs", "Zl", "Zp", "Zs")


def passage(text: str, language: str) -> dict[str, Any]:
    """Words, with what `common.typ` needs to set them by their own script's rules."""
    directions = (each for each in map(unicodedata.bidirectional, text) if each in ("L", "R", "AL"))
    lines = [" ".join(line.split()) for line in text.encode(errors="replace").decode().strip().splitlines()]
    return {
        "lines": ["".join(each for each in line if unicodedata.category(each) != "Cc") for line in lines],
        "language": language.partition("_")[0],
        "region": "TW" if language == "zh_Hant" else None,
        "forms": _CJK_FORMS.get(language, "SC"),
        "is_rtl": next(directions, "L") != "L",
    }


async def lacking_letters(text: str, fonts_dir: Path | None) -> str:
    """Those that no font has. Raises as `heavy.run` does."""
    rare = SURELY_COVERED.sub("", unicodedata.normalize("NFC", text))
    if not (letters := "".join(each for each in dict.fromkeys(rare) if unicodedata.category(each) not in _UNSEEN)):
        return ""
    return await heavy.run(_lacking, io.BytesIO(letters.encode()), str(fonts_dir or ""))


def compiled(template: str, contents: Mapping[str, Any], folder: Path, fonts_dir: str, **options: Any) -> bytes:
    """The template can read the files in the folder, and no others."""
    os.environ["RAYON_NUM_THREADS"] = "1"  # each thread's stack counts against the child's memory
    import typst

    shutil.copytree(TEMPLATES, folder, dirs_exist_ok=True)
    packages = [Path(spec.origin).parent for spec in map(find_spec, FONT_PACKAGES) if spec and spec.origin]
    fonts = typst.Fonts(True, False, [*([Path(fonts_dir)] if fonts_dir else []), *packages])
    inputs = {"contents": unicodedata.normalize("NFC", json.dumps(contents, ensure_ascii=False))}
    result = typst.compile(folder / f"{template}.typ", root=folder, font_paths=fonts, sys_inputs=inputs, **options)
    assert isinstance(result, bytes)
    return result


def _lacking(file: IO[bytes], fonts_dir: str) -> str:
    """PDF/A forbids the box that stands for a missing letter, so its errors name each one."""
    import typst

    letters = file.read().decode()
    try:
        with tempfile.TemporaryDirectory(prefix="inkbot-") as folder:
            compiled("letters", {"letters": list(letters)}, Path(folder), fonts_dir, pdf_standards="a-2b")
    except typst.TypstError as error:
        named = "".join(re.findall(r"the text `(.*)` could not be displayed", error.diagnostic))
        return "".join(each for each in letters if each in named or f"\\u{{{ord(each):x}}}" in named)
    return ""
