"""/export: a chat's words and original pictures, as zip files that need no Inkbot to read."""

import json
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path
from typing import IO

from handlers.context.job import Job, running_jobs
from handlers.context.notice import AlreadyDone, Notice
from handlers.context.purpose import Purpose
from handlers.context.visit import MessageVisit, PressVisit, Visit
from handlers.conversation import turns
from handlers.renders import archives, originals
from handlers.ui.buttons import Action, button, keyboard
from handlers.ui.catalogue import _
from handlers.ui.messenger import Address, Content, Undeliverable
from providers import heavy
from storage.records import Draft, Kind, Render, time_of
from storage.store import Store

TEXTS_PER_FILE = 100  # drafts or articles; even the longest then fit one archive


class ForExport(Purpose):
    kind = "export"
    is_aside = True


async def export(visit: MessageVisit) -> None:
    if visit.seat.person_id < 0:  # a press comes under the admin's real id
        ask = keyboard([button(_("Send it to me"), Action.EXPORT, visit.seat.chat_id)])
        await visit.say(_("The export goes to an admin in private. Press the button so that I know who you are."), ask)
    else:
        await _begin(visit)


async def export_pressed(visit: PressVisit) -> None:
    visit.require_own_chat()
    await _begin(visit)


async def _begin(visit: Visit) -> None:
    if any(job.opening.kind == ForExport.kind and job.seat == visit.seat for job in running_jobs(visit.app)):
        raise AlreadyDone
    await turns.begin(visit, ForExport().opening())


async def send_archives(job: Job) -> None:
    await archives.pack(_files(job.store, job.seat.chat_id), partial(_send, job))
    if job.seat.is_private:
        await job.message.remove()
    else:
        await job.show(Content(_("I have sent you the export in private.")))


async def _send(job: Job, path: Path, number: int) -> None:
    address = job.address if job.seat.is_private else Address(job.seat.person_id)
    try:
        await job.app.messenger.send_document(address, f"inkbot-export-{number}.zip", path, Content())
    except Undeliverable:
        text = _("I could not send you the export in private. Open @{bot}, press Start, and then ask again here.")
        raise Notice(text.format(bot=job.app.username)) from None


async def _files(store: Store, chat_id: int) -> AsyncIterator[tuple[str, IO[bytes]]]:
    async for name, text in _texts(store, chat_id):
        yield name, await heavy.set_aside(text)
    for picture_id in await store.pictures.ids_in(chat_id):
        if original := await originals.copy_of(store, picture_id):
            yield f"pictures/{picture_id}.{original.format}", original.file


async def _texts(store: Store, chat_id: int) -> AsyncIterator[tuple[str, bytes]]:
    settings = vars(store.chats[chat_id]) | {
        "templates": [vars(each) for each in await store.templates.of_chat(chat_id)],
        "characters": [vars(each) for each in await store.characters.of_chat(*store.chats.ids_of(chat_id))],
    }
    yield "chat.json", json.dumps(settings, ensure_ascii=False, indent=2).encode()
    after, number = 0, 1
    while drafts := await store.drafts.page(chat_id, after, TEXTS_PER_FILE):
        renders = await store.pictures.renders_of([draft.id for draft in drafts])
        yield f"drafts-{number:04}.txt", "\n\n".join(_described(draft, renders) for draft in drafts).encode()
        after, number = drafts[-1].id, number + 1
    after, number = 0, 1
    while parts := await store.turns.parts_without_a_draft(chat_id, after, TEXTS_PER_FILE):
        words = (text for part in parts for text in (part.text, part.content) if text)
        yield f"other-requests-{number:04}.txt", "\n\n".join(words).encode()
        after, number = parts[-1].id, number + 1


def _described(draft: Draft, renders: list[Render]) -> str:
    own = [render for render in renders if render.draft_id == draft.id]
    fields = [
        ("Person", draft.person_id),
        ("Topic", draft.topic_id),
        ("Refines draft", draft.parent_id),
        ("Request", draft.request),
        ("Follows", draft.exchange),
        ("Intent", draft.intent),
        ("Remark", draft.say),
        ("Prompt", draft.prompt),
        ("Translation", draft.translation),
        ("Plan", draft.plan and json.dumps(draft.plan, ensure_ascii=False, indent=2)),
        ("Matches", draft.anchor_id and f"pictures/{draft.anchor_id}"),
        ("Style", draft.style),
        ("Ratio", draft.ratio),
        *(("Works from", f"pictures/{picture_id}") for picture_id in draft.picture_ids),
        *(
            ("Sketch" if render.kind == Kind.SKETCH else "Render", f"pictures/{each} ({render.state})")
            for render in own
            for each in render.picture_ids
        ),
        *(("The check found", "; ".join(render.missed or ())) for render in own),
        *(("Revised prompt", render.revised_prompt) for render in own),
    ]
    heading = f"== Draft {draft.id}, {time_of(draft.id):%Y-%m-%d %H:%M} UTC =="
    return "\n".join([heading, *(f"{label}: {value}" for label, value in fields if value)])
