"""The ledger against random operations, on a real store."""

import asyncio
import itertools
import random
from collections import Counter
from contextlib import AsyncExitStack, aclosing

import pytest

from storage import ledger, usage
from storage.database import Database
from storage.facts import BUDGET
from storage.pictures import Picture
from storage.records import IDS_PER_UPDATE, Draft, Prompt, Request, Seat
from storage.render_costs import Bill
from storage.renders import NO_PURCHASE, Delivery, Order, Purchase, RenderState
from storage.store import Store
from storage.usage import Spent

SEATS = [Seat(1, 0, 1), Seat(2, 0, 2), Seat(-9, 0, 1), Seat(-9, 0, 2), Seat(-9, 7, 3)]
QUOTA = {"person": 6, "chat": 8, "total": 14}
COST_NOTHING = (RenderState.FAILED, RenderState.CANCELLED)
keys = itertools.count(1, IDS_PER_UPDATE)


@pytest.fixture
async def store(database_url):
    async with aclosing(Database(database_url)) as database:
        store = Store(database)
        await store.open()
        yield store


async def new_draft(store, seat):
    key = next(keys)
    words = {"request": Request("a crane"), "subject": Prompt(), "prompt": "A crane.", "language": "en"}
    await store.drafts.add_variant(
        Draft(id=key, **vars(seat), turn_id=key, parent_id=None, root_id=key, depth=1, **words)
    )
    return key


async def approve(store, seat, draft_id=None, follows=NO_PURCHASE, quota=None):
    draft_id = draft_id or await new_draft(store, seat)
    bought = await buy(store, seat, [Order(draft_id, follows=follows)], f"{draft_id}/{follows}", quota=quota)
    return bought[0] if bought else None


async def buy(store, seat, orders, once, counts_as=1, quota=None):
    purchase = Purchase(id=next(keys), **vars(seat), draft_id=orders[0].draft_id, once=once, counts_as=counts_as)
    return await store.ledger.buy(purchase, orders, Delivery(), quota=quota or {})


async def keep(store, render_id, count=1):
    await store.ledger.keep(
        render_id, [Picture(render_id + n, 0, bytes([n])) for n in range(count)], None, Bill(10, None)
    )


async def used_by(store, seat):
    return (await store.usage.pictures_today(seat))["person"]


@pytest.mark.parametrize("seed", range(5))
async def test_whatever_happens_at_once_quota_equals_what_may_have_been_billed(store, seed):
    chance, approved, claims = random.Random(seed), [], Counter()
    drafts = {seat.chat_id: [await new_draft(store, seat) for _ in range(3)] for seat in SEATS}

    async def purchase():
        seat = chance.choice(SEATS)
        draft_id = chance.choice(drafts[seat.chat_id])
        follows = chance.choice([NO_PURCHASE, *(render.id for render in approved if render.draft_id == draft_id)])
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
        *[purchase] * 3,
        *[claim] * 2,
        lambda: store.ledger.cancel(chance.choice(SEATS), before=2**62),
        lambda: store.ledger.fail(any_id(), "a cause", is_free=chance.random() < 0.7),
        lambda: keep(store, any_id()),
    ]
    for _ in range(12):
        await asyncio.gather(*(operation() for operation in chance.choices(operations, k=10)))
        renders = await store.renders.unsettled()
        billable = [render for render in renders if render.state not in COST_NOTHING]
        standing = [(each.draft_id, each.order.follows) for each in renders if each.state != RenderState.CANCELLED]
        unsent = (RenderState.APPROVED, RenderState.CANCELLED)

        assert len(renders) == len(approved)
        assert len(standing) == len(set(standing))
        assert claims == {render.id: 1 for render in renders if render.state not in unsent}
        for seat in SEATS:
            used = await store.usage.pictures_today(seat)
            assert used == {
                "member": sum(render.seat == seat for render in billable),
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
        assert await store.render_queue.place_of(oldest) == 1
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
    [unknown] = await store.renders.unsettled()
    await keep(store, render.id)
    await store.ledger.mark_all_told([unknown], unknown.state, after=0)
    await store.ledger.settle(render.id)

    [owed] = await store.renders.unsettled()
    assert (owed.state, owed.delivery.told) == (RenderState.STORED, False)


async def test_a_purchase_of_several_renders_is_bought_whole_or_not_at_all_and_once(store):
    seat = SEATS[0]
    pages = [Order(await new_draft(store, seat)) for _ in range(3)]
    with pytest.raises(Spent):
        await buy(store, seat, pages, "book", counts_as=3, quota={"person": 2})
    assert (await store.renders.unsettled(), await used_by(store, seat)) == ([], 0)

    renders = await buy(store, seat, pages, "book", counts_as=3, quota={"person": 3})
    assert [render.draft_id for render in renders] == [page.draft_id for page in pages]
    assert await buy(store, seat, pages, "book", counts_as=3) == []
    assert await used_by(store, seat) == 3


async def test_retry_of_one_render_of_a_purchase_buys_that_one_alone(store):
    seat = SEATS[0]
    await buy(store, seat, [Order(await new_draft(store, seat)) for _ in range(2)], "book", counts_as=2)
    came, missing = await store.ledger.claim(), await store.ledger.claim()
    await keep(store, came.id)
    await store.ledger.fail(missing.id, "moderation", is_free=True)
    assert await used_by(store, seat) == 1

    again = await approve(store, seat, missing.draft_id, follows=missing.id)
    assert [(await store.ledger.claim()).id, await store.ledger.claim()] == [again.id, None]
    assert await used_by(store, seat) == 2


@pytest.mark.parametrize(("counts_as", "after_each"), [(1, [1, 1, 1, 0]), (4, [3, 2, 1, 0])])
async def test_a_purchase_counts_as_no_more_than_may_be_billed(store, counts_as, after_each):
    seat = SEATS[0]
    await buy(store, seat, [Order(await new_draft(store, seat))] * 4, "four", counts_as)
    for expected in after_each:
        await store.ledger.fail((await store.ledger.claim()).id, "moderation", is_free=True)
        assert await used_by(store, seat) == expected


async def test_painters_that_fail_renders_of_one_purchase_at_once_give_all_of_it_back(postgres_url):
    seat = SEATS[0]
    async with AsyncExitStack() as stack:
        bot, *painters = [Store(await stack.enter_async_context(aclosing(Database(postgres_url)))) for _ in range(5)]
        await bot.open()
        await buy(bot, seat, [Order(await new_draft(bot, seat))] * 4, "four")
        claims = [(each, await each.ledger.claim()) for each in painters]
        await asyncio.gather(*(each.ledger.fail(render.id, "moderation", is_free=True) for each, render in claims))
        assert await used_by(bot, seat) == 0


@pytest.mark.parametrize(("came", "kept"), [(3, 3), (4, 4), (5, 4)])
async def test_a_render_keeps_each_picture_that_came_up_to_its_order(store, came, kept):
    seat, draft_id = SEATS[0], await new_draft(store, SEATS[0])
    first, second = await buy(store, seat, [Order(draft_id, picture_count=4), Order(draft_id)], "five", counts_as=5)
    for render, count in ((first, came), (second, 1)):
        await store.ledger.claim(render.id)
        await keep(store, render.id, count)

    stored = await store.renders.get(seat.chat_id, first.id)
    assert [(await store.pictures.get(each)).data[0] for each in stored.picture_ids] == list(range(kept))
    assert await used_by(store, seat) == len(await store.pictures.ids_in(seat.chat_id)) == kept + 1


@pytest.mark.parametrize("sent", [0, 1])
async def test_only_a_purchase_that_is_withdrawn_whole_can_be_made_again(store, sent):
    seat, orders = SEATS[0], [Order(await new_draft(store, SEATS[0]))] * 3
    await buy(store, seat, orders, "book", counts_as=3)
    if sent:
        await store.ledger.claim()
    assert len(await store.ledger.cancel(seat, before=2**62)) == 3 - sent
    assert await used_by(store, seat) == sent
    assert bool(await buy(store, seat, orders, "book", counts_as=3)) == (not sent)


async def test_the_renders_of_a_purchase_take_their_turns_with_other_chats(store):
    await buy(store, SEATS[0], [Order(await new_draft(store, SEATS[0]))] * 10, "book")
    single = await approve(store, SEATS[1])
    assert single.id in [(await store.ledger.claim()).id for _ in range(2)]


async def test_a_purchase_cannot_reach_the_ids_of_the_next_update(store):
    assert store.inbox.next_id() + IDS_PER_UPDATE <= store.inbox.next_id()
    with pytest.raises(ValueError, match="pictures"):
        await buy(
            store, SEATS[0], [Order(await new_draft(store, SEATS[0]), picture_count=IDS_PER_UPDATE + 1)], "too many"
        )


async def test_a_press_that_is_handled_late_leaves_a_newer_draft_current(store):
    seat = SEATS[0]
    older, pressed_at, newer = await new_draft(store, seat), next(keys), await new_draft(store, seat)
    await store.seats.select(seat, newer)
    late = Purchase(id=pressed_at, **vars(seat), draft_id=older, once="late")
    assert await store.ledger.buy(late, [Order(older)], Delivery(), quota={})
    assert (await store.seats.get(seat)).draft_id == newer


async def test_two_processes_cannot_both_claim_the_last_of_the_budget(store, database_url):
    await store.facts.set(BUDGET, "1")
    order = Order(await new_draft(store, SEATS[0]), price={"picture": 0.6})
    waiting = [render for once in "ab" for render in await buy(store, SEATS[0], [order], once)]
    async with aclosing(Database(database_url)) as database:
        painters = zip((store, Store(database)), waiting, strict=True)
        claims = await asyncio.gather(*(each.ledger.claim(render.id, budget=1) for each, render in painters))
    assert claims.count(None) == 1
