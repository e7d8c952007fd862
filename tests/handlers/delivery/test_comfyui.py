"""Painting with ComfyUI: a job is submitted once, and outlives the bot."""

import asyncio
import io
from pathlib import Path
from unittest.mock import AsyncMock

import pytest
from PIL import Image, PngImagePlugin

from providers.comfyui import ComfyUIServer
from providers.faults import Cause, Fault, Service
from sandbox.models import Reply
from sandbox.models.comfyui import SECRET
from sandbox.waiting import until
from storage import copying
from studio.queues import keep_trying_links


@pytest.fixture
async def bot(idle_bot, comfyui, tmp_path):
    await idle_bot.start(**comfyui.settings(tmp_path))
    return idle_bot


@pytest.fixture
def stuck(private, comfyui):
    """Approves a card whose job the server takes and does not run."""

    async def approve():
        comfyui.may_run.clear()
        private.press(card := await private.card("a crane"), "Approve")
        await until(lambda: comfyui.jobs)
        return card

    return approve


async def test_words_stay_text_and_the_workflow_stays_the_owners(anywhere, comfyui):
    words = 'A "crane" \\ at 100% of %seed% and %image% \\1'
    anywhere.say(f"/exact {words}")
    picture = await anywhere.paint(await anywhere.card())
    await anywhere.choose(picture, "Again")
    await anywhere.chat.next_picture()
    first, second = comfyui.jobs
    assert (first.prompt, first.input("width"), first.input("height")) == (words, 1360, 768)
    assert isinstance(first.input("seed"), int) and first.input("seed") != second.input("seed")
    await anywhere.tap(picture, "📎 File")
    assert SECRET.encode() in first.picture
    assert SECRET.encode() not in (await anywhere.chat.next_document()).file.data


async def test_a_webuis_settings_are_removed_too(idle_bot, stage, models, ann, card_for):
    await idle_bot.start(**stage.preset("a1111") | {"CHAT_API_KEY": models.chat.key})
    (notes := PngImagePlugin.PngInfo()).add_text("parameters", SECRET)
    Image.new("RGB", (64, 36)).save(file := io.BytesIO(), "PNG", pnginfo=notes)
    models.images.script(Reply(picture=file.getvalue()))
    ann.press(await card_for(ann, "a crane"), "Approve")
    ann.press(await ann.chat.next_picture(), "File")
    assert SECRET.encode() not in (await ann.chat.next_document()).file.data


async def test_a_retouch_and_a_photo_go_to_the_workflow_for_edits(private, comfyui, photo):
    await private.tap(await private.picture("a crane"), "Retouch")
    await private.answer("a red moon")
    await private.paint(await private.card())
    private.send_photo(photo(), "/new my cat")
    await private.paint(await private.card())
    assert [job.input("image") for job in comfyui.jobs] == [None, *comfyui.uploads]


async def test_a_job_is_asked_about_after_a_restart(bot, stuck, private, comfyui):
    card = await stuck()
    await bot.restart()
    await asyncio.sleep(5)
    comfyui.may_run.set()
    assert (await private.chat.next_picture()).file
    await until(lambda: "✓ Painted" in card.text)
    assert len(comfyui.jobs) == 1


@pytest.mark.parametrize("status", [502, 429, 404, 403])
async def test_a_lost_answer_and_an_outage_send_no_second_job(stuck, private, comfyui, status):
    comfyui.down_with = status
    comfyui.loses_its_answer = comfyui.is_down = True
    await stuck()
    await asyncio.sleep(3)
    comfyui.is_down = False
    comfyui.may_run.set()
    await private.chat.next_picture()
    assert len(comfyui.jobs) == 1


async def test_an_answer_past_the_limit_is_not_read_and_sends_no_second_job(stuck, private, comfyui, monkeypatch):
    await stuck()
    monkeypatch.setattr("providers.comfyui.ANSWER_BYTES", 100)
    comfyui.may_run.set()
    await asyncio.sleep(5)
    assert not private.chat.pictures
    monkeypatch.setattr("providers.comfyui.ANSWER_BYTES", 2**20)
    await private.chat.next_picture()
    assert len(comfyui.jobs) == 1


async def test_a_job_that_the_server_forgot_costs_nothing(stuck, private, comfyui):
    await stuck()
    comfyui.restart()
    comfyui.may_run.set()
    notice = await private.next_saying("was restarted before it finished")
    assert "It cost nothing" in notice.text
    private.press(notice, "Retry")
    assert "19 pictures left" in (await private.chat.next_picture()).text


@pytest.mark.parametrize("is_behind_another", [False, True])
async def test_cancel_takes_the_job_out_of_the_servers_queue(bot, private, comfyui, ben, is_behind_another):
    await bot.restart(IMAGE_CONCURRENCY="2")
    comfyui.may_run.clear()
    if is_behind_another:
        ben.say("a tiger")
        ben.press(await ben.chat.next_with("Approve"), "Approve")
        await until(lambda: comfyui.jobs)
    private.press(card := await private.card("a crane"), "Approve")
    await until(lambda: len(comfyui.queue) == 1 + is_behind_another)
    private.say("/cancel")
    assert "cannot be called back" not in (await private.next_saying("withdrawn, and cost nothing")).text
    await until(lambda: comfyui.queue == comfyui.jobs[:-1] and card.now.button("Approve"))
    comfyui.may_run.set()
    assert "19 pictures left" in (await private.paint(card)).text


async def test_a_job_that_takes_too_long_is_withdrawn(bot, stuck, private, comfyui):
    await bot.restart(IMAGE_TIMEOUT="2")
    await stuck()
    assert "It cost nothing" in (await private.next_saying("timed out")).text
    assert not comfyui.queue


async def test_a_nodes_error_reaches_the_admin_by_name(private, comfyui, admin):
    comfyui.failure = "ckpt_name: 'ink.ckpt' not in ['a.ckpt', 'b.ckpt']"
    private.press(await private.card("a crane"), "Approve")
    notice = await private.next_saying("could not run its workflow")
    assert "It cost nothing" in notice.text and "KSampler" not in notice.text
    assert await admin.chat.next_saying("KSampler (node 3): ckpt_name: 'ink.ckpt' not in")


async def test_a_link_to_another_painters_server_is_left_alone(private, comfyui, apps, monkeypatch):
    async def fail(*_given):
        raise Fault(Service.IMAGE, Cause.DOWNLOAD_FAILED)

    monkeypatch.setattr(ComfyUIServer, "_download", fail)
    private.press(card := await private.card("a crane"), "Approve")
    await until(lambda: "its link does not answer" in card.text)
    other = AsyncMock(**{"can_take_up.return_value": False})
    trying = asyncio.create_task(keep_trying_links(apps[-1].store, lambda _render: other, among_others=True))
    await until(lambda: other.can_take_up.await_count > 1)
    trying.cancel()
    other.try_link.assert_not_called()


@pytest.mark.async_drivers
async def test_a_restored_job_that_the_server_forgot_is_not_denied(bot, stuck, private, comfyui, apps, at_rest):
    card = await stuck()
    await copying.back_up(apps[-1].store.database, Path("copy.db"))
    comfyui.may_run.set()
    await at_rest()
    comfyui.restart()
    await bot.restart(DATABASE_URL="sqlite:///copy.db")
    await at_rest()
    assert "restored from a backup" in card.text and "cost nothing" not in private.chat.transcript


@pytest.mark.async_drivers
async def test_a_restored_job_that_fails_on_a_node_says_so(bot, stuck, admin, comfyui, apps, at_rest):
    comfyui.failure = "ckpt_name: 'ink.ckpt' not in ['a.ckpt']"
    await stuck()
    await copying.back_up(apps[-1].store.database, Path("copy.db"))
    await bot.restart(DATABASE_URL="sqlite:///copy.db")
    comfyui.may_run.set()
    await at_rest()
    assert "KSampler" in admin.chat.transcript
