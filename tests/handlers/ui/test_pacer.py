"""The pacer against random traffic, on a clock that jumps to whatever is due next."""

import asyncio
import random
import selectors
from collections import namedtuple
from datetime import timedelta
from itertools import combinations

import pytest
from telegram.error import BadRequest, Forbidden, NetworkError, RetryAfter, TimedOut

from handlers.ui.pacer import Pacer, Rates

Call = namedtuple("Call", "at chat_id label")
pytestmark = pytest.mark.filterwarnings("ignore:.*retry_after")


class Clock(selectors.SelectSelector):
    now = 1000.0

    def select(self, timeout):
        assert timeout is not None, "every task is waiting for another"
        self.now += max(timeout, 1e-9)  # like a real clock, it never stands still
        return []


def simulate(story):
    clock = Clock()
    loop = asyncio.SelectorEventLoop(clock)
    loop.time = lambda: clock.now

    async def run():
        line = Line(Pacer(Rates()), loop.time)
        await story(line)
        return line.calls

    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        return runner.run(run())


class Line:
    """Notes each call as Telegram would see it."""

    def __init__(self, pacer, now):
        self.pacer, self.now, self.start, self.calls = pacer, now, now(), []
        self.counted = []  # towards its limits, as all but a 429 may be

    def call(self, chat_id, label, errors=(), latency=0):
        errors = list(errors)

        async def make():
            await asyncio.sleep(latency)
            self.calls.append(Call(self.now() - self.start, chat_id, "refused" if errors else label))
            if not errors or not isinstance(errors[-1], RetryAfter):
                self.counted.append(self.calls[-1])
            if errors:
                raise errors.pop()
            return True

        return make

    async def send(self, chat_id, label="final", *, after=0, **manner):
        await asyncio.sleep(after)
        await self.pacer.send(chat_id, self.call(chat_id, label, **manner))

    async def stream(self, chat_id, seconds, label="final", *, after=0, **manner):
        await asyncio.sleep(after)
        with self.pacer.owing(chat_id):
            for _ in range(int(seconds * 5)):
                await self.pacer.offer(chat_id, self.call(chat_id, "preview"))
                await asyncio.sleep(0.2)
        await self.send(chat_id, label, **manner)


def flood(seconds):
    return RetryAfter(timedelta(seconds=seconds))


def keeps_to(calls, per_second, burst):
    pairs = combinations(enumerate(call.at for call in calls), 2)
    return all(last - first + 1 <= burst + (end - start) * per_second + 1e-3 for (first, start), (last, end) in pairs)


@pytest.mark.parametrize("seed", range(12))
def test_no_limit_is_passed_and_every_final_is_sent_once(seed):
    chance = random.Random(seed)
    chats = [chance.choice([1, -1]) * number for number in range(1, [2, 5, 150][seed % 3])]

    counted = []

    async def story(line):
        line.counted = counted

        def turn(number):
            return line.stream(
                chance.choice(chats),
                chance.choice([0, 0, 1, 5]),
                number,
                after=chance.choice([0, chance.uniform(0, 20)]),
                latency=chance.choice([0, 0.05, 2]),
                errors=chance.choices(
                    [TimedOut(), NetworkError("Bad Gateway"), flood(7)], k=chance.choice([0, 0, 0, 2])
                ),
            )

        async def tidy():
            for _ in range(100):
                line.pacer.forget_idle_chats()
                await asyncio.sleep(3)

        await asyncio.gather(tidy(), *map(turn, range(150)))

    calls = simulate(story)
    assert sorted(call.label for call in calls if isinstance(call.label, int)) == list(range(150))
    assert keeps_to(counted, per_second=30, burst=30)
    for chat_id in chats:
        own = [call for call in counted if call.chat_id == chat_id]
        assert keeps_to(own, per_second=1, burst=4)
        assert chat_id > 0 or all(later.at - call.at > 60 for call, later in zip(own, own[20:], strict=False))


def test_an_album_that_met_a_429_takes_none_of_a_groups_room():
    async def story(line):
        await line.send(-1, "card")
        await line.pacer.send(-1, line.call(-1, "album", errors=[flood(3)]), messages=10)

    _card, refused, album = simulate(story)
    assert album.at - refused.at == pytest.approx(3, abs=0.1)


def test_a_429_pauses_that_chat_alone():
    async def story(line):
        await asyncio.gather(line.send(1, errors=[flood(20)]), line.stream(1, 5, after=1), line.send(2, after=1))

    refused, other, *paused = simulate(story)
    assert (refused.label, other.chat_id, other.at) == ("refused", 2, pytest.approx(1, abs=1e-3))
    assert [(call.label, call.at >= 20) for call in paused] == [("final", True), ("final", True)]


def test_a_429_also_holds_a_final_that_was_already_waiting_its_turn():
    async def story(line):
        async def hear_of_flood():
            await asyncio.sleep(0.5)
            line.pacer.pause(1, flood(20))
            line.pacer.pause(1, flood(2))
            assert not line.pacer.may_signal(1)

        await asyncio.gather(*(line.send(chat_id) for chat_id in range(90, 0, -1)), hear_of_flood())

    last = simulate(story)[-1]
    assert (last.chat_id, last.at >= 20.5) == (1, True)


def test_previews_never_make_the_final_wait():
    *previews, final = simulate(lambda line: line.stream(1, 10))
    assert len(previews) >= 8
    assert final.at == pytest.approx(10, abs=1e-3)


def test_finals_of_one_chat_keep_their_order():
    calls = simulate(lambda line: asyncio.gather(*(line.send(-1, number) for number in range(30))))
    assert [call.label for call in calls] == list(range(30))


@pytest.mark.parametrize(
    "refusal", [BadRequest("chat not found"), Forbidden("blocked"), NetworkError("Request Entity Too Large")]
)
def test_what_telegram_would_refuse_again_is_not_repeated(refusal):
    with pytest.raises(type(refusal)):
        simulate(lambda line: line.send(1, errors=[refusal]))
