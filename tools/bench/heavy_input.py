"""Each limit at a tenth, just below and just above: the time, the memory, and the wait of another chat."""

import asyncio
import base64
import itertools
import json
import re
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from sandbox.models import Reply
from sandbox.stage import Stage
from sandbox.telegram.people import Person
from sandbox.waiting import until
from tools.bench import samples
from tools.bench.rig import Figure, running

Trial = Callable[[Stage, Person], Awaitable[object]]
PATIENCE = 120
ROOMY = dict.fromkeys(("DAILY_PICTURES_PER_USER", "DAILY_PICTURES_PER_CHAT"), "1000")

_ids = itertools.count(1000)


async def heavy_input(stage: Stage) -> list[Figure]:
    figures = []
    async with running(stage, **ROOMY) as bot:
        for name, trial in _trials():
            figures += await watched(stage, bot.pid, name, trial(stage, stage.telegram.person(next(_ids), "Ann")))
            stage.models.images.calls.clear()
    return figures


async def watched(stage: Stage, pid: int, name: str, work: Awaitable[object]) -> list[Figure]:
    peak, waits = 0.0, [0.0]

    async def gauge() -> None:
        nonlocal peak
        while True:
            peak = max(peak, _megabytes(pid))
            await asyncio.sleep(0.01)

    async def bystanders() -> None:
        while True:
            person = stage.telegram.person(next(_ids), "Ben")
            asked = person.say("/exact a sparrow").now.at
            waits.append((await person.chat.next_with("Approve", timeout=PATIENCE)).now.at - asked)
            await asyncio.sleep(0.3)

    Path(f"/proc/{pid}/clear_refs").write_text("5")  # starts the kernel's own peak afresh
    started, watching = time.monotonic(), asyncio.gather(gauge(), bystanders())
    await work
    seconds = time.monotonic() - started
    watching.cancel()
    with suppress(asyncio.CancelledError):
        await watching
    return [
        Figure(f"{name}: seconds", seconds),
        Figure(f"{name}: peak MB", max(peak, _status(pid, "VmHWM")), 400),
        Figure(f"{name}: another chat's longest wait", max(waits), 1),
    ]


def _trials() -> Iterator[tuple[str, Trial]]:
    def document(name: str, data: bytes, expected: str) -> Trial:
        return partial(_cover, name=name, data=data, expected=expected)

    for size, expected in ((0.2, "Pick one"), (1.99, "Pick one"), (2.01, "2 MB")):
        yield f"A page of {size} MB", document("a.html", samples.page(size), expected)
    yield "A page of 1.99 MB of nested tags", document("a.html", samples.nested_page(1.99), "Pick one|limit")
    for size, expected in ((2, "Pick one"), (19.9, "Pick one"), (20.1, "20 MB")):
        yield f"A .docx of {size} MB", document("a.docx", samples.word_file(size), expected)
        yield f"A .pdf of {size} MB", document("a.pdf", samples.pdf(size), expected.replace("Pick one", "no text"))
    for size, expected in ((5, "Pick one"), (49, "Pick one"), (51, "50 MB")):
        yield f"A .docx that unpacks to {size} MB", document("a.docx", samples.word_file(0, size), expected)
    for size in (1.9, 19.9):
        yield f"16 photos of {size} MB", partial(_references, photos=[samples.noise(size)] * 16)
    for kind, pixels in itertools.product(("JPEG", "PNG", "WEBP"), (5, 49.9)):
        yield f"A {kind} photo of {pixels} megapixels", partial(_references, photos=[samples.blank(pixels, kind)])
    for pixels in (15.9, 49.9):
        photo = samples.blank(pixels, "JPEG", progressive=True)
        yield f"A progressive JPEG of {pixels} megapixels", partial(_references, photos=[photo])
    yield "A photo of 50.1 megapixels", document("a.png", samples.blank(50.1), "50 megapixels")
    for size, expected in ((5, "left today"), (49.9, "left today"), (50.1, "50 MB")):
        yield f"Four pictures of {size} MB", partial(_paintings, body=_painted(samples.noise(size)), expected=expected)
    for pixels, expected in ((5, "left today"), (49.9, "left today"), (50.1, "50 megapixels"), (169, "50 megapixels")):
        body = _painted(samples.blank(pixels))
        yield f"Four pictures of {pixels} megapixels", partial(_paintings, body=body, expected=expected)
    for length, expected in ((10_000, "16:9"), (99_999, "16:9"), (100_001, "100,000"), (10**7, "100,000")):
        yield f"A reply of {length:,} characters", partial(_reply, length=length, expected=expected)
    nested, body, photo = samples.nested_page(1.99), _painted(samples.noise(49.9)), samples.noise(19.9)
    yield "The worst of these at once", partial(_all_at_once, nested=nested, body=body, photo=photo)


def _painted(picture: bytes) -> str:
    """Encoded beforehand, or the time that the server takes over it would count as the other chat's wait."""
    return json.dumps({"data": [{"b64_json": base64.b64encode(picture).decode()}]})


async def _cover(_stage: Stage, person: Person, name: str, data: bytes, expected: str) -> None:
    person.send_document(name, data, caption="/cover")
    await _sees(person, expected)


async def _references(_stage: Stage, person: Person, photos: list[bytes]) -> None:
    for place, photo in enumerate(photos):
        caption, album = "" if place else "all of us at tea", {"media_group_id": str(person.id)}
        person.send_document(f"{place}.png", photo, caption=caption, extra=album)
    person.press(await person.chat.next_with("Approve", timeout=PATIENCE), "Approve")
    await _sees(person, "left today")


async def _paintings(stage: Stage, person: Person, body: str, expected: str) -> None:
    stage.models.images.script(*[Reply(body=body)] * 4)
    for number in range(4):
        person.say(f"/exact crane {number}")
    for card in [await person.chat.next_with("Approve") for _ in range(4)]:
        person.press(card, "Approve")
    await _sees(person, expected, times=4)


async def _reply(stage: Stage, person: Person, length: int, expected: str) -> None:
    stage.models.chat.script(Reply("i" * length, role="writer"))
    person.say("a crane")
    await _sees(person, expected)


async def _all_at_once(stage: Stage, person: Person, nested: bytes, body: str, photo: bytes) -> None:
    others = [stage.telegram.person(next(_ids), "Cy") for _ in range(4)]
    await asyncio.gather(
        _paintings(stage, person, body, "left today"),
        *(_cover(stage, each, "a.html", nested, "Pick one|limit") for each in others[:2]),
        *(_references(stage, each, [photo] * 8) for each in others[2:]),
    )


async def _sees(person: Person, pattern: str, times: int = 1) -> None:
    def has_seen() -> bool:
        return sum(bool(re.search(pattern, message.text)) for message in person.chat.bot_messages) >= times

    try:
        await until(has_seen, timeout=PATIENCE, signal=person.chat.changed)
    except TimeoutError:
        raise TimeoutError(f"Waited for {pattern!r}:\n{person.chat.transcript[-2000:]}") from None


def _megabytes(pid: int) -> float:
    """Of the process and its children. A child that has only just been forked still has its parent's pages."""
    children = []
    with suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            forked = (task / "children").read_text().split()
            children += [int(each) for each in forked if b"child.py" in Path(f"/proc/{each}/cmdline").read_bytes()]
    return sum(_status(each, "VmRSS") for each in (pid, *children))


def _status(pid: int, field: str) -> float:
    with suppress(OSError):
        if found := re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1]) / 1024
    return 0
