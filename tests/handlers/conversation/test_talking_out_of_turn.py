"""Answers in words and failures, with other things done before, during and after them."""

import pytest

from sandbox.models import Reply
from sandbox.waiting import until


def last_told(models):
    return models.chat.calls_as("writer")[-1].parts


async def test_a_word_of_thanks_under_anothers_card_does_not_make_it_ones_own(
    in_group, ben, models, card_for, answer_for
):
    await in_group.card("a crane")
    bens = await card_for(ben, "/draw@ink_sandbox_bot a tiger", in_group.chat)
    await answer_for(in_group.person, "thanks, nice one", reply_to=bens)
    in_group.say("/approve")
    await in_group.chat.next_picture()
    assert "a crane" in models.images.calls[0].prompt


@pytest.mark.parametrize(("meanwhile", "scene"), [("/new a tiger", "a tiger"), ("Undo", "a crane")])
async def test_a_late_answer_does_not_take_back_what_was_done_meanwhile(private, models, at_rest, meanwhile, scene):
    await private.card("a crane")
    private.say("add a zebra")
    card = await private.card()
    release, calls = models.chat.hold("writer"), len(models.chat.calls_as("writer"))
    private.say("why so empty?")
    await until(lambda: len(models.chat.calls_as("writer")) > calls)
    await private.tap(card, meanwhile) if meanwhile == "Undo" else private.say(meanwhile)
    await private.card()
    release.set()
    await at_rest()
    private.say("add a moon")
    assert f"A picture of {scene}; add a moon." in (await private.card()).text


async def test_a_reply_to_a_refusal_leaves_the_refused_words_out(private, models, at_rest):
    models.chat.script(Reply("", finish="content_filter"))
    private.say("a zebra")
    notice = await private.next_with("Retry")
    await at_rest()
    private.say("a crane", reply_to=notice)
    assert "A picture of a crane." in (await private.card()).text


async def test_a_reply_to_a_failed_cover_tries_it_again(private, models, at_rest):
    models.chat.script(Reply.error(500))
    private.say("/cover Caches are bets.")
    notice = await private.next_with("Retry")
    await at_rest()
    private.say("try again", reply_to=notice)
    await private.next_saying("Pick one")
    assert models.chat.calls[-1].parts["article"] == "Caches are bets."


async def test_retry_does_not_buy_what_the_card_has_left(private, models, at_rest):
    await private.card("a crane")
    private.say("add a zebra")
    card = await private.card()
    models.images.script(Reply.error(400))
    private.press(card, "Approve")
    notice = await private.next_with("Retry")
    await at_rest()
    await private.tap(card, "Undo")
    await private.press(notice, "Retry")
    await private.next_saying("No card showed")
    assert len(models.images.calls) == 1


async def test_a_photo_during_a_change_of_style_joins_it(private, models, photo, at_rest):
    card = await private.card("a crane")
    private.press(card, "Style")
    models.chat.hold("writer")
    await private.choose(card, "Gongbi")
    private.send_photo(photo())
    await at_rest()
    assert card.text.endswith("Gongbi · 16:9 · 📷 1")
    assert not card.deleted


async def test_a_ratio_alone_does_not_drop_a_failed_request(private, models):
    await private.card("a crane")
    models.chat.script(Reply.error(500, role="writer"))
    private.say("add a zebra")
    await private.next_with("Retry")
    private.say("make it vertical")
    card = await private.card()
    assert "zebra" in card.text
    assert "9:16" in card.text


async def test_a_ratio_that_is_asked_for_before_the_scene_is_kept(private, answer_for, writer_says):
    writer_says("<say>Vertical it is. Of what?</say><ratio>9:16</ratio>")
    await answer_for(private.person, "make it vertical")
    private.say("a crane")
    assert (await private.card()).text.endswith("9:16")


async def test_yes_to_an_offered_cover_goes_to_the_writer_and_its_button_still_has_the_article(
    private, models, web, writer_says
):
    web["https://blog.example/a"] = "Caches are bets."
    await private.card("a crane")
    private.say("https://blog.example/a")
    await private.next_with("Cover")
    writer_says("<say>Press Cover.</say><offer>cover</offer>")
    private.say("yes")
    private.press(await private.next_with("Cover"), "Cover")
    await private.next_saying("Pick one")
    assert "Shall I find cover ideas" in last_told(models)["exchanges"]
    assert models.chat.calls[-1].parts["article"] == "Caches are bets."


async def test_in_a_group_a_reply_to_the_friendly_line_goes_on_from_the_card(in_group, at_rest):
    in_group.say("ok", reply_to=await in_group.card("a crane"))
    line = await in_group.next_saying("Good.")
    await at_rest()
    in_group.say("add a moon", reply_to=line)
    assert "a crane; add a moon" in (await in_group.card()).text


async def test_a_reply_to_ones_waiting_album_keeps_all_of_it(private, photo):
    first, *_ = private.person.send_album([photo((shade, 0, 0)) for shade in range(3)])
    await private.question()
    private.say("these three as scholars", reply_to=first)
    assert "📷 3" in (await private.card()).text


async def test_a_new_idea_in_place_of_the_next_scene_has_no_photo(private, photo, writer_says):
    private.send_photo(photo(), "my cat")
    private.press(await private.paint(await private.card()), "Next in series")
    writer_says("<new/>A tiger.")
    await private.answer("something else: a tiger")
    assert "📷" not in (await private.card()).text


async def test_an_admins_language_is_not_changed_by_a_command_in_a_group(bot, admin, group, answer_for):
    await answer_for(admin, "松上的鹤")
    await answer_for(admin, "/usage@ink_sandbox_bot", group)
    assert "水墨" in await answer_for(admin, "4K")
