"""/templates and /use."""

import json
from contextlib import aclosing

import pytest

from sandbox.models import Reply
from storage.database import Database
from storage.saved import Template
from storage.store import Store

ALL_FOUR = "goal: A poster\nvariables: none\nconstraints: none\nrequirements: none"


@pytest.fixture
def save(models):
    async def make(place, text="A {animal} in {season}"):
        models.chat.script(Reply(json.dumps({"name": "Poster", "template": text}), role="templater"))
        place.say(f"/template {ALL_FOUR}")
        return await place.next_with("All templates")

    return make


@pytest.fixture
def stock(database_url):
    async def add(place, count):
        async with aclosing(Database(database_url)) as database:
            for number in range(count):
                template = Template(number + 1, place.chat.id, place.person.id, f"stock-{number:02}", "A {thing}")
                await Store(database).templates.save(template, limit=100)

    return add


async def request_of_the_card(place, models):
    await place.card()
    return models.chat.calls_as("writer")[-1].parts["new_request"]


async def test_use_asks_for_each_missing_value_and_gives_a_card(anywhere, models, save):
    await save(anywhere)
    anywhere.say("/use Poster")

    assert "{animal}" in (await anywhere.answer("grey heron")).text
    assert "{season}" in (await anywhere.answer("late autumn")).text
    assert await request_of_the_card(anywhere, models) == "A grey heron in late autumn"


@pytest.mark.parametrize(
    ("values", "answers"),
    [
        ("season=late autumn, animal=grey heron", []),
        ("season=late autumn", ["grey heron"]),
        ("grey heron", ["late autumn"]),
    ],
)
async def test_values_can_come_with_the_command(private, models, save, values, answers):
    await save(private)
    private.say(f"/use poster {values}")
    for answer in answers:
        await private.answer(answer)

    assert await request_of_the_card(private, models) == "A grey heron in late autumn"


async def test_a_filled_template_is_a_new_idea_that_can_be_refined(private, models, save):
    await private.card("a crane")
    await save(private, "A quiet harbour")
    private.say("/use poster")
    await private.card()
    private.say("add a moon")

    assert "A picture of A quiet harbour; add a moon." in (await private.card()).text


async def test_braces_that_are_no_variable_stay_text_and_so_do_values(private, models, save):
    await save(private, '{a} {a.__class__} {a[0]} {0} {} { {"k": 1} {b} }')
    private.say("/use poster")
    await private.answer(r"{b} \1 {a.__class__}")
    await private.answer("<b>")

    expected = r'{b} \1 {a.__class__} {a.__class__} {a[0]} {0} {} { {"k": 1} <b> }'
    assert await request_of_the_card(private, models) == expected


async def test_filling_in_survives_a_restart_and_a_failure(bot, private, models, save):
    await save(private)
    private.say("/use poster animal=heron")
    await private.chat.next_question()
    await bot.restart()
    models.chat.script(Reply(""))
    private.say("autumn")
    private.press(await private.next_with("Retry"), "Retry")

    assert await request_of_the_card(private, models) == "A heron in autumn"


async def test_templates_lists_them_and_one_can_be_read_used_and_deleted(anywhere, save):
    saved = await save(anywhere, "A quiet harbour")
    listing = await anywhere.chat.answer_to(anywhere.say("/templates"))
    anywhere.person.press(listing, "poster")
    await anywhere.choose(listing, "Use")
    assert listing.now.marked("pre") == ["A quiet harbour"]
    assert "A quiet harbour" in (await anywhere.card()).text

    anywhere.press(listing, "Delete")
    await anywhere.choose(listing, "Yes, delete")
    assert await anywhere.next_saying("no templates here yet") is listing
    assert anywhere.wording("no longer available") in await anywhere.press(saved, "Use")


async def test_only_the_author_or_an_admin_deletes_a_template(in_group, ben, save):
    hers = await save(in_group)
    assert "author or an admin" in await ben.press(hers, "Delete")

    for deleter in (ben, in_group.person):
        ben.say(in_group.addressed(f"/template {ALL_FOUR}"), in_group.chat)
        deleter.press(await in_group.next_with("All templates"), "Delete")
        assert await deleter.press(await in_group.next_with("Yes, delete"), "Yes, delete") == "Deleted."


@pytest.mark.parametrize(("command", "answer"), [("/templates", "no templates"), ("/use poster", "no template named")])
async def test_a_template_belongs_to_its_chat(private, in_group, save, command, answer):
    await save(private)

    assert answer in (await in_group.chat.answer_to(in_group.say(command))).text


async def test_a_long_list_pages(private, stock):
    await stock(private, 10)
    private.say("/templates")
    listing = await private.next_with("More")
    private.press(listing, "More")
    await private.choose(listing, "stock-09")

    assert await private.next_saying("/use stock-09") is listing


async def test_the_hundredth_template_is_the_last(private, models, save, stock):
    await stock(private, 99)
    await save(private)
    calls = len(models.chat.calls)

    assert "100 templates" in (await private.chat.answer_to(private.say("/template"))).text
    assert len(models.chat.calls) == calls


async def test_a_template_for_which_the_room_went_meanwhile_is_shown_but_not_offered_as_saved(private, stock):
    private.say("/template")
    await private.chat.next_question()
    await stock(private, 100)
    private.say(ALL_FOUR)
    await private.next_saying("100 templates")

    [shown] = [message for message in private.chat.bot_messages if message.now.marked("pre")]
    assert "/use" not in shown.text
    assert not shown.buttons


@pytest.mark.parametrize(
    ("words", "filled"),
    [
        ("a stormy petrel season=winter", "A a stormy petrel in winter"),
        ("at night, animal=fox season=winter", "A fox in winter\nat night"),
    ],
)
async def test_use_drops_no_words(private, models, save, words, filled):
    await save(private)
    private.say(f"/use poster {words}")
    assert await request_of_the_card(private, models) == filled


async def test_a_misspelt_name_gets_the_names_of_the_variables(private, models, save, answer_for):
    await save(private)
    assert "“animl”. Its variables are: animal, season" in await answer_for(private.person, "/use poster animl=fox")
    assert not models.chat.calls_as("writer")


async def test_use_keeps_its_photo_through_the_questions(private, save, photo):
    await save(private)
    private.send_photo(photo(), "/use poster a cat")
    await private.answer("winter")
    assert "📷 1" in (await private.card()).text


async def test_quit_leaves_use(anywhere, models, save):
    await save(anywhere)
    anywhere.say("/use poster")
    await anywhere.answer("Quit")
    await anywhere.next_saying("You have left the template")
    assert not models.chat.calls_as("writer")
