"""Several image models: the chat's, a card's, and a queue for each."""

import asyncio

import pytest

from sandbox.models import Reply
from sandbox.waiting import until

FINE = {"IMAGE_API": "openai", "IMAGE_MODELS": "fine", "FINE_IMAGE_MODEL": "gpt-image-2.6-sunburst"}


@pytest.fixture
async def bot(idle_bot, comfyui, tmp_path):
    await idle_bot.start(**FINE | {"IMAGE_MODELS": "fine, Local"}, **comfyui.settings(tmp_path, "LOCAL_", edits=False))
    return idle_bot


def painted_by(models):
    return [call.body["model"].rpartition("-")[2] for call in models.images.calls]


async def pick(place, card, name):
    await place.tap(card, "Model")
    await until(lambda: card.now.button(f"{name} ·"))
    await place.person.press(card, f"{name} ·")


async def switch(place, card, name):
    await pick(place, card, name)
    await until(lambda: name in card.text and not card.now.button(f"{name} ·"))


async def test_a_card_and_a_chat_each_choose(anywhere, models):
    card = await anywhere.card("a crane")
    assert "default" in card.text
    await switch(anywhere, card, "fine")
    await anywhere.paint(await anywhere.card())
    await anywhere.picture("a tiger")
    anywhere.say("/model FINE")
    await anywhere.next_saying("The image model for new pictures")
    await anywhere.picture("a walrus")
    assert painted_by(models) == ["sunburst", "flare", "sunburst"]


async def test_the_list_has_prices_and_the_choice_outlasts_a_restart(bot, private, ann, answer_for, comfyui):
    menu = await ann.chat.answer_to(ann.say("/model"))
    assert "local · free" in menu.text and "fine · $0." in menu.text and menu.now.button("✓ default")
    await ann.press(menu, "local")
    assert "default, fine, local" in await answer_for(ann, "/model finest")
    await bot.restart()
    await private.picture("a crane")
    assert len(comfyui.jobs) == 1


async def test_a_picture_that_was_tried_cheaply_is_finished_finely_and_both_are_kept(
    private, models, comfyui, ann, answer_for
):
    ann.say("/model local")
    await private.paint(card := await private.card("a crane"))
    await pick(private, card, "fine")
    fine = await private.card()
    assert not fine.now.button("Crop")
    await private.paint(fine)
    assert "1. a crane · ✓ Painted\n2. Model: fine · ✓ Painted" in await answer_for(ann, "/history")
    await private.tap(fine, "Undo")
    assert "at no cost" in (await ann.chat.next_picture()).text
    assert (painted_by(models), len(comfyui.jobs)) == (["sunburst"], 1)


async def test_a_retouch_and_a_revision_stay_with_their_model(private, models, ann, writer_says):
    ann.say("/model fine")
    picture = await private.picture("a crane")
    ann.say("/illustrate one\ntwo")
    await private.paint(await private.card())
    closing = await private.next_with("PDF")
    ann.say("/model default")
    writer_says("<retouch/>Make the moon red.")
    ann.say("a red moon", reply_to=picture)
    private.press(await private.card(), "Approve")
    await models.images.called(4)
    ann.say("end with a heron", reply_to=closing)
    private.press(await private.card(), "Approve")
    await models.images.called(5)
    assert set(painted_by(models)) == {"sunburst"}


async def test_buttons_and_refusals_follow_the_model(private, ann, photo, at_rest):
    card = await private.card("a crane")
    assert card.now.button("Sketches (uses 1)")
    await switch(private, card, "local")
    assert card.now.button("Sketches (uses 4)")
    picture = await private.paint(card)
    await private.choose(picture, "More")
    await until(lambda: picture.now.button("Crop"))
    assert not picture.now.button("Retouch") and not picture.now.button("Large")

    private.send_photo(photo(), "/new my cat")
    with_a_photo = await private.card()
    await private.tap(with_a_photo, "Model")
    assert "cannot work from a photo" in await private.choose(with_a_photo, "local")
    await at_rest()
    assert "Model: default" in with_a_photo.text


async def test_a_slow_model_holds_up_no_other(private, comfyui, ann, ben):
    comfyui.may_run.clear()
    ann.say("/model local")
    for words in ("a crane", "a carp"):
        await private.press(card := await private.card(words), "Approve")
    await until(lambda: "Number 1 in the queue" in card.text)
    ben.say("a tiger")
    ben.press(await ben.chat.next_with("Approve"), "Approve")
    await ben.chat.next_picture()
    assert len(comfyui.jobs) == 1
    comfyui.may_run.set()
    await until(lambda: len(ann.chat.pictures) == 2)


async def test_a_rate_limit_holds_up_only_the_models_of_that_host(private, models, ann):
    models.images.script(Reply.error(429, headers={"retry-after": "100"}))
    await private.press(card := await private.card("a crane"), "Approve")
    await until(lambda: "asked me to wait" in card.text)
    ann.say("/model fine")
    await private.press(await private.card("a carp"), "Approve")
    ann.say("/model local")
    await private.picture("a tiger")
    assert len(models.images.calls) == 1


async def test_a_free_model_paints_when_the_budget_has_no_room_for_another(bot, private, ann, comfyui):
    await bot.restart(DAILY_BUDGET="0.03")
    card = await private.card("a crane")
    assert "budget" in await private.press(card, "Approve")
    await switch(private, card, "local")
    assert "19 pictures left" in (await private.paint(card)).text


async def test_in_a_group_only_admins_choose(in_group, ben, answer_for):
    card = await in_group.card("a crane")
    assert "admins" in await answer_for(ben, "/model@ink_sandbox_bot fine", in_group.chat)
    assert "admins" in await ben.tap(card, "Model")
    await in_group.tap(card, "Model")
    await until(lambda: card.now.button("fine"))
    assert "admins" in await ben.press(card, "fine")


async def test_a_removed_model_buys_nothing_and_no_other_paints_for_it(bot, in_group, ben, models, comfyui):
    comfyui.may_run.clear()
    in_group.say("/model local")
    for words in ("a crane", "a carp"):
        await in_group.press(await in_group.card(words), "Approve")
    await until(lambda: comfyui.jobs)
    card = await in_group.card("a tiger")
    await bot.restart(IMAGE_MODELS="")

    await until(lambda: in_group.chat.transcript.count("It cost nothing") >= 2)
    assert "has been removed, so nothing was bought" in await ben.press(card, "Approve")
    await until(lambda: "has been removed" in card.text and not card.now.button("Approve"))
    assert not models.images.calls
    await ben.press(card, "Model")
    await until(lambda: card.now.button("default"))
    await ben.press(card, "default")
    await until(lambda: card.now.button("Approve"))
    await in_group.paint(card)
    assert painted_by(models) == ["flare"]


async def test_with_one_model_there_is_nothing_to_choose(idle_bot, ann, card_for, answer_for):
    await idle_bot.start()
    card = await card_for(ann, "a crane")
    await ann.press(card, "More")
    await until(lambda: card.now.button("Back"))
    assert "Model" not in card.text and not card.now.button("Model")
    assert "only one" in await answer_for(ann, "/model")
    assert "/model" not in await answer_for(ann, "/help")


async def test_the_admin_is_told_the_setting_with_its_prefix(bot, private, ann, admin):
    await bot.restart(FINE_IMAGE_API_KEY="sk-wrong")
    ann.say("/model fine")
    private.press(await private.card("a crane"), "Approve")
    assert await admin.chat.next_saying("The setting is FINE_IMAGE_API_KEY")


async def test_no_button_gives_a_member_a_model_that_the_admin_left(in_group, ben, models, at_rest):
    card = await in_group.card("a crane")
    await switch(in_group, card, "fine")
    ben.say("make it a tiger", reply_to=await in_group.card())
    await ben.tap(await in_group.card(), "New picture")
    assert "Model: default" in (await in_group.card()).text
    await switch(in_group, card, "local")
    assert "admins" in await ben.tap(card, "Undo")


async def test_a_page_that_one_model_refused_is_asked_of_another(private, ann, models, comfyui):
    models.images.script(Reply.error(400, code="moderation_blocked"))
    ann.say("/illustrate one\ntwo")
    private.press(card := await private.card(), "Approve")
    await private.next_with("Reword")
    await pick(private, card, "local")
    private.press(await private.card(), "Approve")
    await until(lambda: comfyui.jobs)


async def test_going_back_in_words_gives_a_member_no_other_model(in_group, ben, card_for):
    await switch(in_group, card := await in_group.card("a crane"), "fine")
    await in_group.card()
    await switch(in_group, card, "local")
    await in_group.card()
    assert "Model: local" in (await card_for(ben, "undo that", reply_to=card)).text


@pytest.mark.parametrize("more", ["", "<ratio>9:16</ratio>", "<style>gongbi</style>"])
async def test_going_back_in_a_group_gives_another_models_picture_but_no_new_one(
    in_group, models, writer_says, at_rest, more
):
    await switch(in_group, await in_group.card("a crane"), "fine")
    await in_group.paint(card := await in_group.card())
    in_group.say("add a moon", reply_to=card)
    card = await in_group.card()
    await at_rest()
    await switch(in_group, card, "default")
    writer_says(f"<back>2</back>{more}")
    in_group.say("go back to version 2", reply_to=card)
    await at_rest()
    assert ("Model: default" if more else "painted already") in in_group.chat.bot_messages[-1].text
    assert painted_by(models) == ["sunburst"]


async def test_a_card_shows_its_new_model_after_two_stops_in_the_middle_of_drawing_it(bot, private, telegram, at_rest):
    card = await private.card("a crane")
    await private.tap(card, "Model")
    await at_rest()
    for _edit in range(2):
        telegram.faults.hang("editMessageText")
    await private.press(card, "fine ·")
    for _stop in range(2):
        await asyncio.sleep(1)
        await bot.restart()
    await at_rest()
    assert "Model: fine" in card.text
