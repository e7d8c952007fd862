async def test_the_gallery_pages_through_the_pictures_in_one_message(anywhere, models):
    crane, heron = await anywhere.picture("a crane"), await anywhere.picture("a heron")
    anywhere.say("/gallery")
    page = await anywhere.chat.next_picture()
    assert page.file.data == heron.file.data
    assert "a heron\n2 / 2" in page.text
    assert not page.now.button(anywhere.wording("Newer"))

    anywhere.press(page, "Older")
    assert await anywhere.chat.next_picture() is page
    assert page.file.data == crane.file.data
    assert not page.now.button(anywhere.wording("Older"))
    assert page.now.button(anywhere.wording("Newer"))
    assert len(models.images.calls) == 2


async def test_buttons_and_replies_mean_the_picture_that_is_showing(private):
    crane, _ = await private.picture("a crane"), await private.picture("a heron")
    private.say("/gallery")
    page = await private.chat.next_picture()
    private.press(page, "Older")
    await private.chat.next_picture()
    private.press(page, "File")
    assert (await private.chat.next_document()).file.data == crane.file.data

    private.say("add a moon", reply_to=page)
    assert "a crane; add a moon" in (await private.card()).text


async def test_the_gallery_holds_only_this_chat_and_topic(private, telegram, ann):
    forum = telegram.group(-1001, forum=True)
    birds, fish = forum.topic("Birds"), forum.topic("Fish")
    await private.picture("a secret")
    ann.say("/draw@ink_sandbox_bot a crane", forum, topic=birds)
    ann.press(await forum.next_with("Approve"), "Approve")
    await forum.next_picture()

    for topic, shown in [(fish, "no pictures here"), (None, "no pictures here"), (birds, "a crane\n1 / 1")]:
        assert shown in (await forum.answer_to(ann.say("/gallery@ink_sandbox_bot", forum, topic=topic))).text


async def test_a_picture_that_could_not_be_sent_waits_in_the_gallery(in_group, models):
    in_group.chat.photos_allowed = False
    in_group.press(await in_group.card("a crane"), "Approve")
    await in_group.chat.answer_to(in_group.chat.messages[-1])
    assert "did not let me" in (await in_group.chat.answer_to(in_group.say("/gallery"))).text
    in_group.chat.photos_allowed = True
    in_group.say("/gallery")

    assert (await in_group.chat.next_picture()).file.data == models.images.calls[0].picture


async def test_a_long_history_fits_the_caption(private):
    await private.picture("a crane " * 200)
    private.say("/gallery")

    assert "1 / 1" in (await private.chat.next_picture()).text
