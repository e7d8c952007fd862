"""Picks the operator's model settings out of `.env` and the environment, and nothing else of theirs."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from dotenv import dotenv_values

from bot.presets import KINDS, PRESETS
from bot.values import unquoted

_NAMES_OF = {"CHAT": ("CHAT_", "VISION_"), "IMAGE": ("IMAGE_", "SKETCH_", "COMFYUI_", "SPEECH_MODEL")}
STAND_IN_PREFIX = "LOCAL_"  # of the second image model
_SHARED = ("PROVIDER", "PROVIDER_URL", "API_KEY", "MODEL_PROXY", "PRICES", "DAILY_BUDGET")


@dataclass(frozen=True)
class ModelSettings:
    real: frozenset[str]  # of "CHAT" and "IMAGE", those with a preset, a key or a base URL; the others get stand-ins
    values: dict[str, str]

    @classmethod
    def read(cls) -> Self:
        found = {
            name: value or "" for name, value in {**dotenv_values(".env", encoding="utf-8-sig"), **os.environ}.items()
        }
        for name in (each for each in found if each.endswith("_WORKFLOW") and found[each]):  # the bot runs elsewhere
            found[name] = str(Path(unquoted(found[name])).expanduser().absolute())
        preset = PRESETS.get(unquoted(found.get("PROVIDER", "")).lower())
        provided = {kind.upper() for kind in KINDS if preset and preset.section(kind)}
        own = {kind for kind in _NAMES_OF if found.get(f"{kind}_API_KEY") or found.get(f"{kind}_BASE_URL")}
        wanted = tuple(name for kind in provided | own for name in _NAMES_OF[kind])
        if "IMAGE" in provided | own:
            wanted += tuple(
                f"{each.upper().replace('-', '_')}_" for each in re.findall(r"[\w-]+", found.get("IMAGE_MODELS", ""))
            )
        values = {
            name: value for name, value in found.items() if name.startswith(wanted) or (wanted and name in _SHARED)
        }
        return cls(frozenset(provided | own), values)

    def over(self, environment: dict[str, str]) -> dict[str, str]:
        """A real model's settings replace all of its stand-in's, so no real key is paired with a stand-in's URL."""
        replaced = tuple(prefix for kind in self.real for prefix in _NAMES_OF[kind])
        replaced += (STAND_IN_PREFIX,) if "IMAGE" in self.real else ()
        return {name: value for name, value in environment.items() if not name.startswith(replaced)} | self.values
