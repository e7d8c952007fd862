"""The interview for a template, which asks only for what is missing."""

import re

from pydantic import BaseModel

from prompts import messages
from prompts.structures import Notes, WrittenTemplate
from studio.jobs import StudioJob
from studio.words import plain

NAME_LENGTH = 32
_NONE = {
    *("none", "no", "nothing", "n/a", "-", "无", "没有", "都没有", "無", "沒有", "なし", "нет", "nada", "ninguno"),
    *("não", "nenhum", "هیچ", "نه"),
}


class Unfinished(BaseModel):
    notes: Notes
    language: str


def says_none(words: str) -> bool:
    return plain(words) in _NONE


async def advance(job: StudioJob, earlier: Notes | None) -> Unfinished | WrittenTemplate:
    """`earlier` is None until a question has been asked."""
    notes, asked = earlier or Notes.blank(), earlier.missing if earlier else []
    if says_none(job.request.text):
        notes = notes.model_copy(update={part: [] for part in asked if "goal" not in asked})
    elif job.request.text:
        call = messages.call(
            "interviewer", notes=notes.model_dump_json(), asked=", ".join(asked), answer=job.request.text
        )
        notes = notes.updated(await job.structure(Notes, call))
    if notes.missing:
        return Unfinished(notes=notes, language=job.language)
    call = messages.call("templater", notes=notes.model_dump_json())
    written = await job.structure(WrittenTemplate, call, notes.variables or ())
    name = re.sub(r"[\W_]+", "-", written.name.casefold())[:NAME_LENGTH].strip("-")
    return WrittenTemplate(name=name or "template", template=written.template)
