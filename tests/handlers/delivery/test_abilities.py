"""What the image host cannot do is not offered, and an old button says why."""


async def test_without_edits_nothing_offers_a_retouch(idle_bot, ann, models, card_for, answer_for):
    await idle_bot.start(IMAGE_EDITS="off")
    ann.press(await card_for(ann, "a crane"), "Approve")
    picture = await ann.chat.next_picture()
    ann.say("/gallery")

    assert not picture.now.button("Retouch") and not (await ann.chat.next_picture()).now.button("Retouch")
    assert "retouch" not in await answer_for(ann, "/help")
    card = await card_for(ann, "make the moon red", reply_to=picture)
    assert "A retouch" not in card.text and "I cannot retouch" in card.text


async def test_old_buttons_say_why_and_buy_nothing(bot, anywhere, models):
    picture = await anywhere.picture("a crane")
    await anywhere.tap(picture, "Retouch")
    await anywhere.answer("make the moon red")
    card = await anywhere.card()
    await bot.restart(IMAGE_EDITS="off")

    for toast in (await anywhere.tap(picture, "Retouch"), await anywhere.press(card, "Approve")):
        assert anywhere.wording("cannot retouch a picture") in toast
    assert len(models.images.calls) == 1


async def test_a_photo_is_refused_where_none_can_be_used_and_an_old_draft_goes_on_without_its_own(
    bot, private, ann, models, photo, card_for
):
    private.send_photo(photo(), "my cat")
    old = await private.card()
    await bot.restart(IMAGE_EDITS="off")

    private.send_photo(photo(), "my dog")
    await private.next_saying("cannot work from a photo")
    assert "cannot work from a photo" in await private.press(old, "Approve")
    await private.paint(await card_for(ann, "add a moon", reply_to=old))
    assert not models.images.calls[0].uploads


async def test_more_photos_than_the_host_takes_are_refused(idle_bot, stage, ann, photo):
    await idle_bot.start(**stage.preset("a1111"))
    ann.send_album([photo(), photo("blue")], caption="my cats")
    await ann.chat.next_saying("limit of 1 reference photo for")


async def test_a_picture_with_no_retouch_is_still_known_as_one(bot, stage, in_group, ann, models, answer_for):
    await bot.restart(**stage.preset("a1111"))
    picture = await in_group.picture("a crane")
    assert "I leave comments alone" in await answer_for(ann, "lovely!", in_group.chat, reply_to=picture)

    in_group.say("/draw by night", reply_to=picture)
    await in_group.paint(await in_group.card())
    first, second = models.images.calls
    assert [upload.data for upload in second.uploads] == [first.picture]


async def test_a_host_that_turns_out_to_have_no_edits_is_named_as_such(private, admin, models, photo):
    models.images.has_edits = False
    private.send_photo(photo(), "my cat")
    private.press(await private.card(), "Approve")
    assert "It cost nothing" in (await private.next_saying("cannot retouch")).text
    await admin.chat.next_saying("IMAGE_EDITS")
