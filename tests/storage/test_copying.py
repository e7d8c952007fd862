"""`inkbot backup` and `inkbot copy-db`."""

import asyncio
import sqlite3
import stat
from contextlib import aclosing, closing
from pathlib import Path

import pytest

from storage import copying, tables
from storage.database import Database, StoreError


async def rows_of(url):
    async with aclosing(Database(url)) as database, database.engine.connect() as db:
        return {
            name: (await db.execute(table.select().order_by(*table.primary_key))).all()
            for name, table in tables.metadata.tables.items()
        }


async def copy(old_url, new_url):
    async with aclosing(Database(old_url)) as old, aclosing(Database(new_url)) as new:
        return await copying.copy(old, new)


async def back_up(url, file):
    async with aclosing(Database(url)) as source:
        await copying.back_up(source, Path(file))


@pytest.fixture
async def picture(bot, ann):
    ann.say("a crane 🕊 in snow")
    ann.press(await ann.chat.next_with("Approve"), "Approve")
    picture = await ann.chat.next_picture()
    await ann.chat.answer_to(ann.say("/ratio 1:1"))
    return picture


async def test_a_backup_of_a_running_bot_is_one_private_file_to_run_from(bot, picture, stage, ann, models, tmp_path):
    file = tmp_path / "saved" / "50% of it?.db"
    file.parent.mkdir()
    async with stage.bot(tmp_path, "backup", str(file), DATABASE_URL=bot.settings["DATABASE_URL"]) as backup:
        assert await backup.exited() == 0, backup.log
    assert list(file.parent.iterdir()) == [file]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    await bot.restart(DATABASE_URL=backup.log.partition("DATABASE_URL=")[2].strip())
    ann.press(picture, "File")
    assert (await ann.chat.next_document()).file.data == models.images.calls[0].picture


async def test_a_backup_made_while_people_draw_is_of_one_moment(bot, ann, ben):
    async def draw(person):
        for number in range(4):
            person.say(f"/new crane {number}")
            person.press(await person.chat.next_with("Approve"), "Approve")
            await person.chat.next_picture()

    drawing, number = asyncio.gather(draw(ann), draw(ben)), 0
    while not drawing.done():
        await back_up(bot.settings["DATABASE_URL"], file := f"{(number := number + 1)}.db")
        saved = await rows_of(f"sqlite:///{file}")
        assert sum(row.pictures for row in saved["usage"]) == len(saved["renders"])
    await drawing


async def test_a_backup_never_overwrites_a_file(bot):
    Path("saved.db").write_text("yesterday's")
    with pytest.raises(StoreError, match="already exists"):
        await back_up(bot.settings["DATABASE_URL"], "saved.db")
    assert Path("saved.db").read_text() == "yesterday's"


async def test_a_backup_into_a_missing_folder_says_so(bot):
    with pytest.raises(StoreError, match="no folder nowhere"):
        await back_up(bot.settings["DATABASE_URL"], "nowhere/saved.db")


@pytest.mark.parametrize("database_url", ["sqlite:///inkbot.db"])
async def test_a_store_moves_to_postgresql_and_back_whole(postgres_url, bot, picture, stage, ann, models, tmp_path):
    await bot.stop()
    async with stage.bot(tmp_path, "copy-db", postgres_url) as copied:
        assert await copied.exited() == 0, copied.log
    assert await rows_of(postgres_url) == await rows_of("sqlite:///inkbot.db")

    await bot.start(DATABASE_URL=postgres_url)
    ann.press(picture, "Again")
    again = await ann.chat.next_picture()
    assert "18 pictures left" in again.text
    await bot.stop()
    await copy(postgres_url, "sqlite:///back.db")
    assert await rows_of("sqlite:///back.db") == await rows_of(postgres_url)

    await bot.start(DATABASE_URL="sqlite:///back.db")
    ann.press(again, "File")
    assert (await ann.chat.next_document()).file.data == models.images.calls[1].picture


async def test_a_target_with_data_is_refused_and_keeps_it(bot, picture, database_url):
    await bot.stop()
    assert await copy(database_url, "sqlite:///other.db") > 0
    before = await rows_of(database_url)
    with pytest.raises(StoreError, match="already holds data"):
        await copy("sqlite:///other.db", database_url)
    assert await rows_of(database_url) == before


async def test_a_refused_target_is_not_even_migrated(bot, database_url):
    with closing(sqlite3.connect("other.db")) as other:
        other.executescript("CREATE TABLE recipes (name); INSERT INTO recipes VALUES ('congee')")
    before = Path("other.db").read_bytes()
    with pytest.raises(StoreError, match="already holds data"):
        await copy(database_url, "sqlite:///other.db")
    assert Path("other.db").read_bytes() == before


async def test_a_copy_that_fails_halfway_leaves_the_target_empty(bot, picture, database_url, monkeypatch):
    async def failing_at_the_end(table, *connections):
        if table.name == "renders":
            raise OSError(28, "No space left on device")
        return await copy_table(table, *connections)

    copy_table = copying._copy_table
    with monkeypatch.context() as patch, pytest.raises(StoreError, match="No space left"):
        patch.setattr(copying, "_copy_table", failing_at_the_end)
        await copy(database_url, "sqlite:///other.db")
    assert await copy(database_url, "sqlite:///other.db") > 0
