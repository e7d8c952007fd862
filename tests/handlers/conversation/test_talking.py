"""What the writer's tags do to a conversation."""

import asyncio

import pytest

from handlers.context.job import Job
from sandbox.models import Reply
from sandbox.waiting import until


def last_told(models):
    return models.chat.calls_as("writer")[-1].parts


async def history(place):
    place.say("/history")
    return (await place.next_saying("Versions")).text


async def test_an_answer_makes_no_card_and_the_request_that_follows_keeps_it(anywhere, models, writer_says, at_rest):
    card = await anywhere.card("a crane")
    writer_says("<say>Fine lines. Shall I try it?</say>")
    anywhere.say("what is gongbi?", reply_to=card)
    answer = await anywhere.chat.next_saying("Shall I try it?")
    await at_rest()
    assert (answer.text, answer.buttons) == ("Fine lines. Shall I try it?", [])

    anywhere.say("ok", reply_to=answer)
    second = await anywhere.card()
    assert last_told(models)["exchanges"] == "They said: what is gongbi?\nYou answered: Fine lines. Shall I try it?"
    anywhere.say("add a moon", reply_to=second)
    await anywhere.card()
    assert "2. ok\n(This came after an exchange. They said: what is gongbi?" in last_told(models)["history"]
    assert "gongbi" not in (await history(anywhere)).split("▸")[1]


async def test_the_writer_knows_what_the_buttons_say_in_the_persons_language(bot, ann, models, answer_for):
    await answer_for(ann, "a crane")
    assert "button_labels" not in last_told(models)
    await answer_for(ann, "怎么出图？")
    assert last_told(models)["button_labels"].startswith("Approve = 确认作画, Refine = 改描述")
    assert last_told(models)["button_labels"].count("=") == 19


async def test_only_this_ideas_last_two_exchanges_are_told(private, models, answer_for):
    await private.card("a crane")
    for words in ("why one?", "why two?", "why three?"):
        await answer_for(private.person, words)
    await answer_for(private.person, "add a moon")
    assert [word in last_told(models)["exchanges"] for word in ("one", "two", "three")] == [False, True, True]
    await answer_for(private.person, "/new a carp")
    assert "exchanges" not in last_told(models)


async def test_talk_before_any_draft_is_remembered_also_after_a_restart(bot, ann, models, answer_for, card_for):
    await answer_for(ann, "what styles are there?")
    await bot.restart()
    await answer_for(ann, "why gongbi?")
    await card_for(ann, "a crane, then")
    assert all(words in last_told(models)["exchanges"] for words in ("what styles", "why gongbi"))


async def test_an_answer_that_a_restart_cut_short_is_not_asked_for_again(bot, ann, models, telegram, writer_says, apps):
    writer_says("<say>Fine lines.</say>")
    with pytest.MonkeyPatch.context() as patch:
        reached = asyncio.Event()

        async def stall(*_arguments):
            reached.set()
            await asyncio.Event().wait()

        patch.setattr(Job, "show", stall)
        ann.say("what is gongbi?")
        await reached.wait()
    await bot.restart()
    await until(lambda: any(message.text == "Fine lines." for message in ann.chat.bot_messages))
    assert len(models.chat.calls) == 1


async def test_tags_shape_the_draft_and_never_show(private, models, writer_says):
    models.chat.words_per_second = 10
    writer_says("<say>Upright, for your phone.</say> <ratio>9 x 16</ratio>\n<style>Ukiyo E</style> A tall grey crane.")
    private.say("a crane for my phone")
    card = await private.card()
    await private.paint(card)

    assert card.text.startswith("Upright, for your phone.\n\nA tall grey crane.\n\nUkiyo-e · 9:16")
    assert len(card.versions) > 2
    assert not any("<" in version.text for version in card.versions)
    assert [(call.prompt, call.body["size"]) for call in models.images.calls] == [("A tall grey crane.", "1008x1792")]
    assert "Ink wash · 16:9" in (await private.card("a carp")).text, "tags change no default"


async def test_a_ratio_alone_gives_the_same_prompt_and_translation_as_a_version(anywhere, models, at_rest):
    first = await anywhere.card("一只鹤" if anywhere.in_chinese else "a crane")
    await at_rest()
    calls = len(models.chat.calls)
    anywhere.say("改成竖版" if anywhere.in_chinese else "make it vertical", reply_to=first)
    second = await anywhere.card()
    await at_rest()

    assert second is not first
    assert second.text.endswith(first.text.replace("16:9", "9:16"))
    assert len(models.chat.calls) == calls + 1
    assert "2. 9:16" in await history(anywhere)


async def test_a_style_alone_has_a_second_call_write_the_card(private, models, writer_says):
    await private.card("a crane")
    writer_says("<say>In pixels.</say><style>pixel art</style>", "<style>gongbi</style>A pixel crane.")
    private.say("as pixel art")
    assert (await private.card()).text == "In pixels.\n\nA pixel crane.\n\npixel art · 16:9"
    assert last_told(models)["current_style"] == "pixel art"


async def test_going_back_gives_that_draft_word_for_word_and_undo_restores_the_rest(private, models, writer_says):
    first = await private.card("a crane")
    for words in ("add a zebra", "make it snow"):
        private.say(words)
        latest = await private.card()
    writer_says("<back>1</back>")
    private.say("I liked the first")
    card = await private.card()
    assert card.now.marked("pre") == first.now.marked("pre")
    assert "zebra" not in await history(private)

    await private.tap(card, "Undo")
    assert (await private.card()).now.marked("pre") == latest.now.marked("pre")
    assert "3. make it snow" in await history(private)


async def test_going_back_with_a_prompt_goes_on_from_there(private, writer_says):
    await private.card("a crane")
    private.say("add a zebra")
    await private.card()
    writer_says("<back>1</back>A crane in reeds.")
    private.say("as before, with reeds")
    await private.card()
    assert "1. a crane\n2. as before, with reeds\n" in await history(private)


async def test_a_new_idea_keeps_style_and_ratio_but_no_photo_or_failed_words(private, models, writer_says, photo):
    writer_says("<style>gongbi</style><ratio>1:1</ratio>A cat.")
    private.send_photo(photo(), "my cat")
    await private.card()
    models.chat.script(Reply.error(500, role="writer"))
    private.say("add a hat")
    await private.next_with("Retry")
    writer_says("<new/>A tiger.")
    private.say("something else: a tiger")
    card = await private.card()

    assert (last_told(models)["failed_request"], last_told(models)["new_request"]) == (
        "add a hat",
        "something else: a tiger",
    )
    assert card.text.endswith("Gongbi · 1:1")
    assert "1. something else: a tiger\n\n" in await history(private)
    await private.tap(card, "Undo")
    assert "A cat." in (await private.card()).text


async def test_an_answer_in_words_loses_neither_a_failed_request_nor_a_photo(private, models, answer_for, photo):
    models.chat.script(Reply.error(500, role="writer"))
    private.send_photo(photo(), "my cat")
    await private.next_with("Retry")
    await answer_for(private.person, "what went wrong?")
    private.say("try again")
    assert "📷 1" in (await private.card()).text
    assert "1. my cat\ntry again" in await history(private)


async def test_in_a_group_a_reply_to_the_failure_tries_again(in_group, models):
    models.chat.script(Reply.error(500, role="writer"))
    in_group.say("/draw a crane")
    in_group.say("try again", reply_to=await in_group.next_with("Retry"))
    assert "a crane; try again" in (await in_group.card()).text


async def test_words_under_a_picture_retouch_that_one_and_repaint_writes_it_whole(anywhere, models, at_rest):
    first = await anywhere.picture("a crane")
    anywhere.press(first, "Again")
    await anywhere.chat.next_picture()
    anywhere.say("@ink_sandbox_bot make the moon red", reply_to=first)
    anywhere.say("and larger", reply_to=await anywhere.card())
    card = await anywhere.card()
    assert "make the moon red; and larger" in card.text
    retouched = await anywhere.paint(card)
    assert [upload.data for upload in models.images.calls[2].uploads] == [models.images.calls[0].picture]

    anywhere.say("@ink_sandbox_bot make the sky dark", reply_to=retouched)
    anywhere.press(card := await anywhere.card(), "Repaint")
    assert await anywhere.card() is card
    await anywhere.paint(card)
    assert not models.images.calls[3].is_edit
    assert "a crane; make the moon red; and larger; make the sky dark" in models.images.calls[3].prompt


async def test_an_offer_adds_its_button_and_one_that_is_not_built_is_passed_over(private, models, writer_says):
    await private.card("a crane")
    writer_says("<say>Pick.</say><offer>video</offer><offer>ideas</offer><offer>cover</offer>")
    private.say("Caches are bets.")
    answer = await private.chat.next_with("Cover")
    assert answer.buttons == ["📰 Cover", "📚 Illustrate", "💡 Ideas"]
    await private.tap(answer, "Ideas")
    await private.chat.next_saying("What season")
    private.press(answer, "Cover")
    await private.next_saying("Pick one")
    assert models.chat.calls[-1].parts["article"] == "Caches are bets."
    assert "bets" not in await history(private)


@pytest.mark.parametrize(
    ("words", "reply"),
    [
        ("redden it", "<say>Done.</say><retouch/>Redden it."),
        ("/draw a carp", "<say>Which carp?</say>"),
        ("a film", "<offer>video</offer>"),
    ],
)
async def test_a_reply_with_nothing_usable_has_failed(private, writer_says, words, reply):
    await private.card("a crane")
    writer_says(reply)
    private.say(words)
    private.press(await private.next_with("Retry"), "Retry")
    assert words.removeprefix("/draw ") in (await private.card()).text


async def test_a_stray_tag_on_a_first_prompt_is_passed_over(private, writer_says):
    writer_says("<back>3</back><new/>A crane.")
    assert (await private.card("a crane")).text == "A crane.\n\nInk wash · 16:9"


@pytest.mark.parametrize("tag", ["<back>7</back>", "<back>0</back>", "<undo/>", "<ratio>5:1</ratio>", "<retouch/>"])
async def test_a_tag_that_cannot_be_followed_takes_its_claim_with_it(anywhere, writer_says, tag):
    card = await anywhere.card("a crane")
    writer_says(f"<say>Done!</say>{tag}")
    answer = await anywhere.chat.answer_to(anywhere.say("那样吧" if anywhere.in_chinese else "like so", reply_to=card))
    await until(lambda: anywhere.wording("Nothing changed") in answer.text)
    assert "Done" not in answer.text and not answer.buttons


async def test_a_prompt_that_comes_with_an_impossible_shape_names_the_shapes(private, writer_says):
    writer_says("<say>Very wide.</say><ratio>5:1</ratio>A crane.")
    card = await private.card("a crane")
    assert "Very wide" not in card.text and "2.35:1" in card.text and card.text.endswith("16:9")


async def test_a_persons_own_tags_are_text_and_a_translators_are_not(private, models, at_rest):
    private.say("/exact <new/> <say>hi</say>")
    await private.paint(await private.card())
    assert models.images.calls[0].prompt == "<new/> <say>hi</say>"

    models.chat.script(Reply("<prompt><say>一只鹤。</say></prompt>", role="translator"))
    private.say("/new 一只鹤")
    card = await private.chat.next_with("确认作画")
    await at_rest()
    assert card.text.startswith("一只鹤。\n\nA picture")


async def test_agreeing_gets_a_line_in_reply_to_the_card(anywhere, models):
    card = await anywhere.card("a crane")
    anywhere.say("好的", reply_to=card)
    assert (await anywhere.chat.next_saying("好的。想出图")).reply_to is card
    assert len(models.chat.calls_as("writer")) == 1


async def test_the_guides_examples_work_with_the_stand_in(bot, ann, answer_for):
    first = await answer_for(ann, "A fisherman on a winter river")
    assert (await answer_for(ann, "could there be a full moon?")).startswith("Of course.")
    assert (await answer_for(ann, "I liked it better before the moon")).endswith(first)
    assert "16:9" not in await answer_for(ann, "What is gongbi?")
    for words, shown in [
        ("let's try that", "Gongbi ·"),
        ("for my lock screen", "9:16"),
        ("As pixel art", "pixel art ·"),
    ]:
        assert shown in await answer_for(ann, words)
    assert "fisherman" not in await answer_for(ann, "Something else: a tiger")


async def test_what_never_changes_comes_first_and_peoples_words_stay_out_of_it(bot, ann, models, card_for):
    for words in ("a crane", "by night", "a moon"):
        await card_for(ann, words)
    first, _second, last = models.chat.calls_as("writer")

    assert first.body["messages"][0] == last.body["messages"][0]
    places = [last.user.index(part) for part in ("<styles>", "<history>", "<intent>", "<current_style>", "a moon")]
    assert places == sorted(places)
