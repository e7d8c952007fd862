"""The system prompts: one Markdown file for each role that the chat model plays."""

from functools import cache
from importlib.resources import files
from typing import Literal

Role = Literal[
    "writer", "retoucher", "rewriter", "translator", "ideas", "cover", "interviewer", "templater", "checker", "planner"
]


@cache
def instructions(role: Role) -> str:
    return (files(__name__) / f"{role}.md").read_text("utf-8").strip()
