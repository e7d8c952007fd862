"""The ledger against random operations, on a real store."""

import asyncio
import itertools
import random
from collections import Counter
from contextlib import aclosing

import pytest

from storage import ledger, usage
from storage.database import Database
from storage.records import FIRST_RENDER, Draft, RenderState, Seat
from storage.store import Store
from storage.usage import Spent

SEATS = [Seat(1, 0, 1), Seat(2, 0, 2), Seat(-9, 0, 1), Seat(-9, 0, 2), Seat(-9, 7, 3)]
QUOTA = {"person": 6, "chat": 8, "total": 14}
COST_NOTHING = (RenderState.FAILED, RenderState.CANCELLED)
keys = itertools.count(1)


@pytest.fixture
async def store(database_url):
    async with aclosing(Database(database_url)) as database:
        store = Store(database)
        await store.open()
        yield store


async def new_draft(store, seat):
    key = next(keys)
    words = {"request": "a crane", "prompt": "A crane.", "style": "none", "ratio": "1:1", "language": "en"}
    await store.drafts.add_variant(
        Draft(id=key, **vars(seat), turn_id=key, parent_id=None, root_id=key, depth=1, **words)
    )
    return key


async def approve(store, seat, draft_id=None, follows=FIRST_RENDER, quota=None):
    draft_id = draft_id or await new_draft(store, seat)
    return await store.ledger.approve(next(keys), seat, draft_id, follows=follows, reply_to=None, quota=quota or {})


@pytest.mark.parametrize("seed", range(5))
async def test_whatever_happens_at_once_quota_equals_what_may_have_been_billed(store, seed):
    chance, approved, claims = random.Random(seed), [], Counter()
    drafts = {seat.chat_id: [await new_draft(store, seat) for _ in range(3)] for seat in SEATS}

    async def buy():
        seat = chance.choice(SEATS)
        draft_id = chance.choice(drafts[seat.chat_id])
        follows = chance.choice([FIRST_RENDER, *(render.id for render in approved if render.draft_id == draft_id)])
        try:
            approved.extend(filter(None, [await approve(store, seat, draft_id, follows, QUOTA)]))
        except Spent as spent:
            assert spent.limit == QUOTA[spent.scope]

    async def claim():
        if render := await store.ledger.claim(chance.choice([None, any_id()])):
            claims[render.id] += 1

    def any_id():
        return chance.choice(approved[-6:]).id if approved else -1

    operations = [
        *[buy] * 3,
        *[claim] * 2,
        lambda: store.ledger.cancel(chance.choice(SEATS), before=2**62),
        lambda: store.ledger.fail(any_id(), "a cause", is_free=chance.random() < 0.7),
        lambda: store.ledger.store(any_id(), b"a picture", None, None, 10),
    ]
    for _ in range(12):
        await asyncio.gather(*(operation() for operation in chance.choices(operations, k=10)))
        renders = await store.ledger.unsettled()
        billable = [render for render in renders if render.state not in COST_NOTHING]
        standing = [(each.draft_id, each.follows) for each in renders if each.state != RenderState.CANCELLED]
        unsent = (RenderState.APPROVED, RenderState.CANCELLED)

        assert len(renders) == len(approved)
        assert len(standing) == len(set(standing))
        assert claims == {render.id: 1 for render in renders if render.state not in unsent}
        for seat in SEATS:
            used = await store.usage.pictures_today(seat)
            assert used == {
                "person": sum(render.person_id == seat.person_id for render in billable),
                "chat": sum(render.chat_id == seat.chat_id for render in billable),
                "total": len(billable),
            }
            assert all(used[scope] <= limit for scope, limit in QUOTA.items())
    assert claims


@pytest.mark.parametrize("seed", range(3))
async def test_no_chat_is_painted_for_thrice_while_another_waits(store, seed):
    """Twice can happen: at the end of one round and the start of the next."""
    chance, waiting, passed_over = random.Random(seed), [], Counter()
    for _ in range(80):
        if not waiting or chance.random() < 0.55:
            [chat_id] = chance.choices([1, 2, 3], weights=[6, 2, 1])
            waiting.append(await approve(store, Seat(chat_id, 0, chat_id)))
            continue
        claimed = await store.ledger.claim()
        oldest = next(render for render in waiting if render.chat_id == claimed.chat_id)
        assert claimed.id == oldest.id
        assert await store.ledger.place_in_queue(oldest) == 1
        waiting.remove(oldest)
        for other in (1, 2, 3):
            passed_over[claimed.chat_id, other] = 0
        passed_over.update({(render.chat_id, claimed.chat_id) for render in waiting})
        assert max(passed_over.values()) <= 2


async def test_a_newcomer_does_not_wait_behind_another_chats_backlog(store):
    for _ in range(5):
        await approve(store, SEATS[0])
    await store.ledger.claim()
    newcomer = await approve(store, SEATS[1])
    assert (await store.ledger.claim()).id == newcomer.id


async def test_quota_goes_back_to_the_day_that_it_was_taken_from(store, monkeypatch):
    yesterdays = await approve(store, SEATS[0])
    await store.ledger.claim()
    for module in (ledger, usage):
        monkeypatch.setattr(module, "today", lambda: "2999-01-01")
    await approve(store, SEATS[0])
    await store.ledger.fail(yesterdays.id, "moderation", is_free=True)
    assert (await store.usage.pictures_today(SEATS[0]))["person"] == 1


async def test_a_picture_that_comes_after_it_was_given_up_is_still_owed(store):
    await approve(store, SEATS[0])
    render = await store.ledger.claim()
    await store.ledger.fail(render.id, "timeout", is_free=False)
    [unknown] = await store.ledger.unsettled()
    await store.ledger.store(render.id, b"a picture", None, None, 0)
    await store.ledger.mark_told(unknown, unknown.state)
    await store.ledger.settle(render.id)

    [owed] = await store.ledger.unsettled()
    assert (owed.state, owed.told) == (RenderState.STORED, False)
