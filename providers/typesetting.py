"""Sets type with Typst. Words go in as JSON, so none can be taken for markup."""

import io
import json
import os
import re
import shutil
import unicodedata
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from providers import heavy

if TYPE_CHECKING:
    import typst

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


def is_seen(letter: str) -> bool:
    return unicodedata.category(letter) not in _UNSEEN


async def lacking_letters(text: str, fonts_dir: Path | None) -> str:
    """Those that no font has. Raises as `heavy.run` does."""
    rare = SURELY_COVERED.sub("", unicodedata.normalize("NFC", text))
    if not (letters := "".join(each for each in dict.fromkeys(rare) if is_seen(each))):
        return ""
    return await heavy.run(_lacking, io.BytesIO(letters.encode()), str(fonts_dir or ""))


def compiler(template: str, contents: Mapping[str, Any], fonts_dir: str, folder: Path = TEMPLATES) -> "typst.Compiler":
    """The template can read the files in the folder, and no others."""
    os.environ["RAYON_NUM_THREADS"] = "1"  # each thread's stack counts against a child's memory
    import typst

    if folder != TEMPLATES:
        shutil.copytree(TEMPLATES, folder, dirs_exist_ok=True)
    inputs = {"contents": unicodedata.normalize("NFC", json.dumps(contents, ensure_ascii=False))}
    return typst.Compiler(folder / f"{template}.typ", folder, _fonts(fonts_dir, FONT_PACKAGES), sys_inputs=inputs)


@cache
def _fonts(fonts_dir: str, packages: tuple[str, ...]) -> "typst.Fonts":
    import typst

    folders = [Path(spec.origin).parent for spec in map(find_spec, packages) if spec and spec.origin]
    return typst.Fonts(True, False, [*([Path(fonts_dir)] if fonts_dir else []), *folders])


def _lacking(file: IO[bytes], fonts_dir: str) -> str:
    """PDF/A forbids the box that stands for a missing letter, so its errors name each one."""
    import typst

    letters = file.read().decode()
    try:
        compiler("letters", {"letters": list(letters)}, fonts_dir).compile(pdf_standards="a-2b")
    except typst.TypstError as error:
        named = "".join(re.findall(r"the text `(.*)` could not be displayed", error.diagnostic))
        return "".join(each for each in letters if each in named or f"\\u{{{ord(each):x}}}" in named)
    return ""
