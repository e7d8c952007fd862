async def test_approve_paints_exactly_the_prompt_on_the_card(bot, ann, models):
    ann.say("a fisherman on a winter river")
    card = await ann.chat.next_with("Approve")
    assert not models.images.calls

    ann.press(card, "Approve")
    picture = await ann.chat.next_picture()

    [written], [painted] = models.chat.calls, models.images.calls
    assert card.now.marked("pre") == [written.reply] == [painted.prompt]
    assert picture.reply_to is card
    assert "19 pictures left today" in picture.text
