"""What /gallery finds by words."""

import json

import pytest
import sqlalchemy as sa

from sandbox.models import Reply
from storage import gallery, tables

PROMPTS = ["A fox in the snow.", "A delicate CAFÉ, 100% wet.", "Two cats on O’Malley's roof.", "白鹭立雪，ünd Łódź."]
FINDS = {
    "fox, snow": [0],
    "SNOW fox": [0],
    "fox cats": [],
    "cat": [2],
    "cafe": [1],
    "Café!": [1],
    "100%": [1],
    "%": [],
    "f_x": [],
    "omalley": [2],
    "o'malley": [2],
    "白鹭": [3],
    "鹭立": [3],
    "雪": [3],
    "白雪": [],
    "und lodz": [3],
    "a": [0, 1],
}


@pytest.fixture
def found(apps):
    async def prompts(place, words):
        store, chat_id = apps[-1].store, place.chat.id
        renders = await store.gallery.to_share(chat_id, words, gallery.NO_BOUND, 50)
        return [(await store.drafts.get(chat_id, each.draft_id)).prompt for each in reversed(renders)]

    return prompts


@pytest.mark.parametrize("common", [gallery.COMMON, 1], ids=["by the index", "with words too common for it"])
async def test_it_ignores_case_accents_and_punctuation(private, found, at_rest, monkeypatch, common):
    monkeypatch.setattr(gallery, "COMMON", common)
    for prompt in PROMPTS:
        private.say(f"/exact {prompt}")
        private.person.press(await private.chat.next_with("✅"), "✅")
        await at_rest()

    assert {words: [PROMPTS.index(each) for each in await found(private, words)] for words in FINDS} == FINDS


async def test_words_that_were_undone_find_nothing(anywhere, writer_says, answer_for, at_rest):
    writer_says("A bird.", "A bird and a horse.", "A bird at night.")
    anywhere.say("add a zebra", reply_to=await anywhere.card("a crane"))
    await anywhere.tap(card := await anywhere.card(), "↩️ Undo")
    await anywhere.card()
    anywhere.say("add a moon", reply_to=card)
    await anywhere.paint(await anywhere.card())

    for words, is_found in {"crane moon": True, "zebra": False, "horse": False}.items():
        assert bool((await anywhere.chat.answer_to(anywhere.say(f"/gallery {words}"))).file) == is_found


async def test_a_page_is_found_by_its_caption_and_its_books_title(private, models, found, at_rest):
    pages = [{"caption": "Afraid", "prompt": "A bank."}, {"caption": "黄昏", "prompt": "A river."}]
    models.chat.script(Reply(json.dumps({"title": "The Ford", "pages": pages}), role="planner"))
    private.say("/illustrate an otter")
    private.press(await private.next_with("Prompts"), "Approve")
    await private.next_with("PDF")
    await at_rest()

    assert await found(private, "黄昏") == ["A river."]
    assert await found(private, "ford") == ["A bank.", "A river."]


async def test_the_index_follows_forget(private, ben, card_for, found, apps, at_rest):
    await private.picture("a crane")
    ben.press(await card_for(ben, "a crane"), "Approve")
    await at_rest()
    assert await found(private, "crane") and await found(ben, "crane")
    private.press(await private.chat.answer_to(private.say("/forget")), "Yes, erase")
    await private.next_saying("Erased")
    await at_rest()

    async def left(db):
        return set(await db.scalars(sa.select(tables.terms.c.chat_id))), len(
            (await db.execute(tables.searchable.select())).all()
        )

    assert await apps[-1].store.database.read(left) == ({ben.id}, 1)
    assert await found(ben, "crane") and not await found(private, "crane")
