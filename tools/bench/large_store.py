"""Whether a turn and /history slow down as the store fills."""

import asyncio
import tempfile
from contextlib import aclosing
from dataclasses import asdict
from pathlib import Path
from statistics import median

from sandbox.stage import Stage
from storage import tables
from storage.database import Database
from storage.records import Card, Draft, Json, Opening, Render, RenderState, Seat, TurnState
from storage.seats import set_standing
from storage.store import Store
from tools.bench.rig import Figure, ready_at, running

PEOPLE, HISTORY_LENGTH = 20, 5


async def large_store(stage: Stage) -> list[Figure]:
    small, large = await _timings(stage, drafts=100), await _timings(stage, drafts=100_000)
    return [
        figure
        for name, few, many in zip(("A turn", "/history"), small, large, strict=True)
        for figure in (
            Figure(f"{name} with 100 drafts stored, in ms", few * 1000),
            Figure(f"{name} with 100,000 drafts / with 100", many / few, 1.25),
        )
    ]


async def _timings(stage: Stage, drafts: int) -> tuple[float, float]:
    people = [stage.telegram.person(drafts * 10 + n, f"Person {n}") for n in range(PEOPLE)]
    turns, histories = [], []
    with tempfile.TemporaryDirectory() as folder:
        url = f"sqlite:///{Path(folder) / 'large.db'}"
        await _fill(url, [person.id for person in people], drafts)
        async with running(stage, DATABASE_URL=url):
            for person in people * 3:
                asked = person.say("add a moon").now.at
                turns.append(ready_at(await person.chat.next_with("Approve")) - asked)
                await asyncio.sleep(0.15)  # for the intent
                command = person.say("/history")
                histories.append((await person.chat.answer_to(command)).now.at - command.now.at)
    return median(turns), median(histories)


async def _fill(url: str, people: list[int], drafts: int) -> None:
    """All the drafts are in the chats that are timed, each with its turn, part, card and render."""
    rows: dict[str, list[Json]] = {name: [] for name in ("turns", "parts", "drafts", "cards", "renders")}
    latest = {}
    for number in range(1, drafts + 1):
        idea, depth = divmod(number - 1, HISTORY_LENGTH)
        seat = Seat(people[idea % len(people)], 0, people[idea % len(people)])
        latest[seat] = number
        draft = Draft(
            id=number,
            **vars(seat),
            turn_id=number,
            parent_id=number - 1 if depth else None,
            root_id=number - depth,
            depth=depth + 1,
            request="a heron",
            intent="a heron in the reeds",
            prompt="brush " * 80,
            style="ink-wash",
            ratio="16:9",
            language="en",
        )
        render = Render(
            id=number, **vars(seat), draft_id=number, follows=0, reply_to=None, day="2026-01-01", round=number
        )
        turn = {"opening": asdict(Opening()), "name": "", "language": "en", "state": TurnState.DONE, "revision": 0}
        rows["turns"].append({"id": number, **vars(seat), **turn})
        rows["parts"].append({"id": number, "turn_id": number, "text": draft.request})
        rows["drafts"].append(vars(draft))
        rows["cards"].append(vars(Card(seat.chat_id, 1000 + number, number)))
        rows["renders"].append(
            vars(render) | {"state": RenderState.DELIVERED, "sent_at": 1, "told": True, "settled": True}
        )
    async with aclosing(Database(url)) as database:
        await Store(database).open()
        async with database.engine.begin() as db:
            for name, of_table in rows.items():
                await db.execute(tables.metadata.tables[name].insert(), of_table)
            for seat, draft_id in latest.items():
                await set_standing(db, seat, draft_id=draft_id)
