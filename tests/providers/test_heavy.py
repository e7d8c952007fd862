import asyncio
import errno
import io
import tempfile

import pytest

from providers import documents, heavy


async def test_heavy_work_goes_one_at_a_time_with_owners_taking_turns_and_light_work_passes_it():
    order, release = [], asyncio.Event()

    async def work(owner, size=None):
        heavy.owner.set(owner)
        async with heavy.turn(size):
            order.append(owner)
            if not heavy.is_light(size):
                await release.wait()

    waiting = asyncio.gather(*map(work, ["greedy", "greedy", "greedy", "modest"]))
    await asyncio.create_task(work("light", size=1000))
    assert order == ["greedy", "light"]
    release.set()
    await waiting
    assert order[2:] == ["modest", "greedy", "greedy"]


async def test_a_child_reads_a_file_that_was_set_aside_from_its_start():
    with await heavy.set_aside(b"a crane " + b" " * heavy.SMALL_BYTES) as file:
        file.read(3)
        assert (await heavy.run(documents.document_of, file, ".txt")).text == "a crane"


async def test_a_librarys_error_in_a_child_is_a_value_error():
    with pytest.raises(ValueError, match="BadZipFile"):
        await heavy.run(documents.document_of, io.BytesIO(b"no zip"), ".docx")


@pytest.mark.parametrize("extra", [0, 1])
async def test_what_arrives_is_collected_up_to_its_limit(extra, monkeypatch):
    monkeypatch.setattr(heavy, "SMALL_BYTES", 8)

    async def chunks():
        for chunk in (b"a" * 6, b"b" * (4 + extra)):
            yield chunk

    collecting = heavy.collect(chunks(), 10, OverflowError())
    if extra:
        with pytest.raises(OverflowError):
            await collecting
    else:
        with await collecting as file:
            assert await heavy.read(file) == b"aaaaaabbbb"


@pytest.mark.parametrize("room", [0, 20_000])
async def test_a_paid_picture_outlasts_a_full_disk(monkeypatch, tmp_path, room):
    class Cramped(io.FileIO):
        def write(self, data):
            if self.tell() >= room:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data[: room - self.tell()])

    async def chunks():
        for number in range(50):
            yield bytes([number]) * 900

    monkeypatch.setattr(heavy, "LIGHT_BYTES", 3000)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_name: io.BufferedRandom(Cramped(tmp_path / "aside", "w+")))
    with await heavy.collect(chunks(), 10**6, OverflowError(), is_paid_for=True) as file:
        assert await heavy.read(file) == b"".join([chunk async for chunk in chunks()])
