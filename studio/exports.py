"""All of a chat's data, for /export."""

import json
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import asdict

from providers import heavy
from storage.group_rules import EVERYONE
from storage.records import DEFAULT_MODEL, Draft, Plan, time_of
from storage.renders import Lettered, Render, Sketches
from storage.store import Store
from studio import originals
from studio.core import Studio
from studio.files import Files, HandOver, fitting_a_zip, pack
from studio.refusals import Refused

TEXTS_PER_FILE = 100  # drafts or articles; even the longest then fit one archive


async def pack_chat(studio: Studio, chat_id: int, hand_over: HandOver) -> None:
    """Its words and original pictures, in files that need no Inkbot to read."""
    store = studio.store

    async def files() -> Files:
        async for name, text in _texts_of(store, chat_id):
            yield name, await heavy.set_aside(text.encode(errors="replace"))
        for picture_id in await store.pictures.ids_in(chat_id):
            for suffix in ("", "-uncut"):
                if original := await fitting_a_zip(await originals.copy_of(store, picture_id, is_uncut=bool(suffix))):
                    yield f"pictures/{picture_id}{suffix}.{original.format}", original.file
        for render in await store.renders.lettered_in(chat_id):
            with suppress(Refused):
                if lettered := await fitting_a_zip(await studio.letterer.file_of(render.id, chat_id)):
                    yield f"pictures/{render.clean_id}-lettered.{lettered.format}", lettered.file

    await pack(files(), hand_over)


async def _texts_of(store: Store, chat_id: int) -> AsyncIterator[tuple[str, str]]:
    rules = store.group_rules.of(chat_id)
    settings = vars(store.chats[chat_id]) | {
        "limit_for_each_member": rules.limits.get(EVERYONE),
        "limits_of_members": {each: limit for each, limit in rules.limits.items() if each != EVERYONE},
        "shut_out": sorted(rules.shut_out),
        "templates": [vars(each) for each in await store.templates.of_chat(chat_id)],
        "seals": await store.seals.of_chat(chat_id),
        "characters": [vars(each) for each in await store.characters.of_chat(*store.chats.ids_of(chat_id))],
    }
    yield "chat.json", json.dumps(settings, ensure_ascii=False, indent=2)
    after, number = 0, 1
    while drafts := await store.drafts.page(chat_id, after, TEXTS_PER_FILE):
        renders = await store.renders.of_drafts([draft.id for draft in drafts])
        yield f"drafts-{number:04}.txt", "\n\n".join(_described(draft, renders) for draft in drafts)
        after, number = drafts[-1].id, number + 1
    after, number = 0, 1
    while parts := await store.turns.parts_without_a_draft(chat_id, after, TEXTS_PER_FILE):
        words = (text for part in parts for text in (part.text, part.content) if text)
        yield f"other-requests-{number:04}.txt", "\n\n".join(words)
        after, number = parts[-1].id, number + 1


def _described(draft: Draft, renders: Sequence[Render]) -> str:
    own, request = [render for render in renders if render.draft_id == draft.id], draft.request
    plan = asdict(draft.subject) if isinstance(draft.subject, Plan) else {}
    plan = {key: plan[key] for key in ("title", "pages", "text", "manuscript") if plan.get(key)}
    fields = [
        ("Person", draft.person_id),
        ("Topic", draft.topic_id),
        ("Refines draft", draft.parent_id),
        ("Request", request.text),
        ("Wishes", "; ".join(request.wishes)),
        ("Characters", ", ".join(request.characters)),
        ("Follows", request.exchange),
        ("Intent", draft.intent),
        ("Remark", draft.say),
        ("Prompt", draft.prompt),
        ("Translation", draft.translation),
        ("Plan", plan and json.dumps(plan, ensure_ascii=False, indent=2)),
        ("Page", request.page_id),
        ("Matches", request.anchor_id and f"pictures/{request.anchor_id}"),
        ("Lettering", request.lettering and json.dumps(vars(request.lettering), ensure_ascii=False)),
        ("Look", request.look_id and f"pictures/{request.look_id}"),
        ("Style", request.style),
        ("Model", "" if request.model == DEFAULT_MODEL else request.model),
        ("Ratio", request.ratio),
        *(("Works from", f"pictures/{picture_id}") for picture_id in draft.references),
        *(
            ("Sketch" if isinstance(render.kind, Sketches) else "Render", f"pictures/{each} ({render.state})")
            for render in own
            for each in ([render.clean_id] if isinstance(render.kind, Lettered) else render.picture_ids)
        ),
        *(("The check found", "; ".join(render.delivery.missed or ())) for render in own),
        *(("Revised prompt", render.outcome.revised_prompt) for render in own),
    ]
    heading = f"== Draft {draft.id}, {time_of(draft.id):%Y-%m-%d %H:%M} UTC =="
    return "\n".join([heading, *(f"{label}: {value}" for label, value in fields if value)])
