"""A ComfyUI workflow in API format, with placeholders where the bot's values go."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

_PLACEHOLDER = re.compile(r"%(prompt|width|height|seed|image)%")
_HOW_TO_EXPORT = "In ComfyUI, open the workflow and choose File, then Export (API), which saves it in API format"


@dataclass(frozen=True)
class Workflow:
    nodes: Mapping[str, dict[str, Any]]

    @classmethod
    def read(cls, file: Path, *, is_for_edits: bool = False) -> Self:
        """Raises ValueError, which says what to mend."""
        try:
            nodes = json.loads(file.read_bytes())
        except OSError as error:
            raise ValueError(f"{file} cannot be read: {error.strerror}") from None
        except json.JSONDecodeError as error:
            quotes = 'A placeholder needs quotes, as in "%seed%", also where a number belongs'
            advice = quotes if _PLACEHOLDER.match(error.doc, error.pos) else _HOW_TO_EXPORT
            raise ValueError(f"{file} is not JSON, at line {error.lineno}. {advice}") from None
        except UnicodeDecodeError:
            raise ValueError(f"{file} is not in UTF-8. Save it again with that encoding") from None
        if not isinstance(nodes, dict) or not all(map(_is_a_node, nodes.values())):
            is_the_editors = isinstance(nodes, dict) and "nodes" in nodes
            raise ValueError(
                f"{file} is {'in the format of the editor' if is_the_editors else 'no workflow'}. {_HOW_TO_EXPORT}"
            )
        held = (workflow := cls(nodes)).placeholders
        if misspelt := workflow._misspelt:
            raise ValueError(f"{file} has {misspelt}, which is none of %prompt%, %width%, %height%, %seed% and %image%")
        if "prompt" not in held:
            raise ValueError(
                f"{file} has no %prompt%. Type that where the prompt goes, and export it again. {_HOW_TO_EXPORT}"
            )
        if is_for_edits and "image" not in held:
            raise ValueError(f"{file} has no %image%. Put that in place of the file's name in its LoadImage node")
        if not is_for_edits and "image" in held:
            raise ValueError(f"{file} has %image%, which only COMFYUI_EDIT_WORKFLOW is given")
        return workflow

    @property
    def placeholders(self) -> set[str]:
        return set(_PLACEHOLDER.findall(json.dumps([node["inputs"] for node in self.nodes.values()])))

    @property
    def kinds_of_node(self) -> set[str]:
        return {node["class_type"] for node in self.nodes.values()}

    @property
    def _misspelt(self) -> str | None:
        """ComfyUI has placeholders of its own, for the names of files."""
        inputs = (each for node in self.nodes.values() for each in node["inputs"].items())
        alone = (str(value) for name, value in inputs if "filename" not in name and re.fullmatch(r"%\w+%", str(value)))
        return next((each for each in alone if not _PLACEHOLDER.fullmatch(each)), None)

    def filled(self, **values: str | int) -> dict[str, Any]:
        return {key: node | {"inputs": _filled(node["inputs"], values)} for key, node in self.nodes.items()}


def _is_a_node(node: object) -> bool:
    return isinstance(node, dict) and isinstance(node.get("class_type"), str) and isinstance(node.get("inputs"), dict)


def _filled(value: object, values: Mapping[str, str | int]) -> object:
    """In one pass, so that what is put in is never searched for placeholders."""
    match value:
        case dict():
            return {name: _filled(each, values) for name, each in value.items()}
        case list():
            return [_filled(each, values) for each in value]
        case str() if alone := _PLACEHOLDER.fullmatch(value.strip()):
            return values[alone[1]]
        case str():
            return _PLACEHOLDER.sub(lambda found: str(values[found[1]]), value)
    return value
