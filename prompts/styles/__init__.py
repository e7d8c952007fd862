"""Styles: one TOML file each, here or in a folder of the operator's."""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

DEFAULT_STYLE, NO_STYLE = "ink-wash", "none"
STYLE_LENGTH = 2000  # of one in a person's own words
KEY_BYTES = 30  # a key travels in a button's 64 bytes
AS_IN_PERSIAN = str.maketrans("يكأ", "یکا")  # from an Arabic keyboard


class Style(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    key: str
    name: str = Field(min_length=1)
    description: str
    order: int = 100
    other_names: str = ""  # that people may type, with commas between them


class Styles:
    def __init__(
        self, extra_folder: Path | None = None, translations: Callable[[str], Iterable[str]] = lambda _name: ()
    ) -> None:
        """Raises ValueError, naming the file, if one is not a style."""
        self._translations = translations
        folders = filter(None, [Path(__file__).parent, extra_folder])
        found = {path.stem: _read(path) for folder in folders for path in folder.glob("[!.]*.toml")}
        self._by_key = dict(sorted(found.items(), key=lambda item: (item[1].order, item[0])))

    def __iter__(self) -> Iterator[Style]:
        return iter(self._by_key.values())

    def __contains__(self, key: str) -> bool:
        return key in self._by_key

    def __getitem__(self, choice: str) -> Style:
        """The style with this key. Any other text is a style in a person's own words."""
        return self._by_key.get(choice) or Style(key=choice, name=choice, description=choice)

    def named(self, typed: str) -> str:
        """The key of the style with that name, in any language. Other words are a style of their own."""
        if not (letters := _letters(typed)):
            return typed
        for each in self:
            names = [each.key, each.name, *self._translations(each.name)]
            others = [each.other_names, *self._translations(each.other_names)] if each.other_names else []
            if letters in map(_letters, names) or any(is_named(typed, listed) for listed in others):
                return each.key
        return typed


def is_named(typed: str, names: str) -> bool:
    """As one of those names, which have commas between them."""
    return bool(_letters(typed)) and _letters(typed) in map(_letters, re.split("[,，、،]", names))


def _letters(name: str) -> str:
    """Without what people leave out or type otherwise: case, accents, spaces and hyphens."""
    plain = unicodedata.normalize("NFKD", name.casefold()).translate(AS_IN_PERSIAN)
    return re.sub(r"[\W_]", "", plain).replace("color", "colour")


def _read(path: Path) -> Style:
    if not re.fullmatch(r"[\w -]+", path.stem) or len(path.stem.encode()) > KEY_BYTES:
        raise ValueError(f"{path.name}: name the file with letters, digits and hyphens, in at most {KEY_BYTES} bytes")
    try:
        return Style.model_validate(tomllib.loads(path.read_text("utf-8-sig")) | {"key": path.stem})
    except ValidationError as error:
        problem = error.errors()[0]
        raise ValueError(f"{path.name}: {problem['loc'][0]}: {problem['msg']}") from None
    except UnicodeDecodeError:
        raise ValueError(f"{path.name}: save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, OSError) as error:
        raise ValueError(f"{path.name}: {error}") from None
