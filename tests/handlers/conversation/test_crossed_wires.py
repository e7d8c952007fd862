"""Two things at once, where one could spoil the other."""

from sandbox.models.script import Reply
from sandbox.waiting import until


async def test_approve_does_not_buy_a_prompt_whose_card_is_still_held_up(bot, in_group, telegram, models):
    bot.may_slip = True
    card = await in_group.card("a crane")
    telegram.faults.refuse("sendMessage", 429, retry_after=2)
    in_group.say("add a moon", reply_to=card)
    await until(lambda: telegram.refused)
    in_group.say("/approve")

    assert await in_group.next_saying("still being written")
    assert not models.images.calls


async def test_a_card_being_restyled_takes_no_other_change(in_group, models):
    card = await in_group.card("a crane")
    release = models.chat.hold("writer")
    in_group.press(card, "Style")
    await in_group.choose(card, "Ukiyo-e")

    assert "being rewritten" in await in_group.press(card, "Back")
    release.set()
    assert "Ukiyo-e" in (await in_group.card()).text


async def test_a_retry_by_somebody_else_leaves_the_authors_current_draft_alone(in_group, ben, models):
    models.chat.script(Reply.error(500))
    in_group.say("/draw a crane")
    failure = await in_group.next_with("Retry")
    await in_group.card("a tiger")
    ben.press(failure, "Retry")
    await in_group.card()
    in_group.say("/approve")

    assert "a tiger" in (await models.images.called()).prompt


async def test_a_long_paste_in_a_group_is_one_request_where_telegram_delivers_its_pieces(in_group, telegram, models):
    telegram.privacy_mode = False
    await in_group.card("mist " * 1800 + "and one crane")

    assert models.chat.calls[-1].parts["new_request"].endswith("and one crane")


async def test_a_spoken_request_has_its_own_language(private, models):
    private.say("松上的仙鹤")
    await private.chat.next_with("确认作画")
    models.speech.script(Reply("add a full moon"))
    private.person.send_voice(b"OggS")

    assert "add a full moon" in (await private.card()).text


async def test_ok_is_no_request_but_gets_a_pointer_to_the_button(private, models):
    await private.card("a crane")
    private.say("OK!")

    assert await private.next_saying("Press Approve")
    assert len(models.chat.calls) == 1
