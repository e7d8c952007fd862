"""Lettering by the guide's phrases, and beside what else a chat holds."""


async def test_a_scroll_gets_its_poem_and_its_seal_for_nothing(private, ann, models, answer_for):
    await private.picture("plum blossom, as a hanging scroll")
    for words in ("write Still Water at the top", "Add a short poem", "And a seal with 明", "Take the poem off"):
        ann.say(words)
        await ann.chat.next_picture()
    assert "5. Title: Still Water · Seal: 明" in await answer_for(ann, "/history")
    assert [call.body["size"] for call in models.images.calls] == ["768x2304"]


async def test_a_lettered_picture_that_could_not_be_sent_is_in_the_gallery(private, ann, at_rest):
    await private.picture("a crane")
    ann.chat.photos_allowed = False
    ann.say("/text Crane")
    await at_rest()
    ann.chat.photos_allowed = True
    ann.say("/gallery")
    gallery = await ann.chat.next_picture()
    assert "1 / 1" in gallery.text


async def test_a_photo_that_comes_with_words_to_set_is_kept(private, photo, writer_says):
    card = await private.card("a crane")
    writer_says("<title>Crane</title>")
    private.send_photo(photo(), "like this, and call it Crane", reply_to=card)
    card = await private.card()
    assert "📷 1" in card.text and "Title: Crane" in card.text
