"""The bot's own words in each language: whole, with right plurals, and kept whoever presses."""

import gettext
import re

import pytest
from babel import Locale

from handlers.entry import menus
from handlers.ui.catalogue import CATALOGUES, LANGUAGES, LOCALES, _, ngettext, speaking
from sandbox.waiting import until
from tools import catalogues

APPS = {"zh_Hans": "zh-hans", "zh_Hant": "zh-hant", "pt_BR": "pt-br"}


@pytest.fixture(scope="module")
def source():
    return {each.id for each in catalogues.messages_in_source()}


def marks(text):
    return set(re.findall(r"\{\w+\}", text)), set(re.findall(r"(?a)(?<![\w/])/([a-z]+)", text))


def in_language(language, message):
    with speaking(language):
        return _(message)


@pytest.mark.parametrize("language", CATALOGUES)
def test_a_catalogue_is_whole(language, source):
    catalogue = catalogues.read(LOCALES / f"{language}.po")
    assert {each.id for each in catalogue} == source, "run make catalogues"
    for message in filter(lambda each: each.id, catalogue):
        english, forms = (message.id[1], message.string) if message.pluralizable else (message.id, [message.string])
        assert all(forms) and not message.fuzzy, english
        assert len(forms) == (catalogue.num_plurals if message.pluralizable else 1), english
        assert [marks(each) for each in forms] == [marks(english)] * len(forms), english


@pytest.mark.parametrize("language", CATALOGUES)
def test_numbers_share_a_form_just_where_the_language_says(language):
    form_of = gettext.c2py(catalogues.read(LOCALES / f"{language}.po").plural_expr.rstrip(";"))
    pairs = {(form_of(count), Locale.parse(language).plural_form(count)) for count in range(130)}
    assert len(pairs) == len({form for form, _kind in pairs}) == len({kind for _form, kind in pairs})


def test_a_plural_is_said_in_its_form():
    with speaking("ru"):
        said = [
            ngettext("{count} picture left today", "{count} pictures left today", count) for count in (1, 3, 11, 21)
        ]
    assert len(set(said)) == 3 and said[0] == said[3]


@pytest.mark.parametrize("language", CATALOGUES)
async def test_the_loop_and_names_in_each_language(bot, ann, models, answer_for, language):
    ann.user["language_code"] = APPS.get(language, language)
    for command, name in (("ratio", "square"), ("style", "Watercolour")):
        await answer_for(ann, f"/{command} {re.split('[,，、،]', in_language(language, name))[0].upper()}")
    ann.say("a crane")
    card = await ann.chat.next_with(approve := in_language(language, "✅ Approve"))
    assert f"{in_language(language, 'Watercolour')} · 1:1" in card.text
    ann.press(card, approve)
    assert (await ann.chat.next_picture()).now.button(in_language(language, "✏️ Refine"))


@pytest.mark.parametrize(
    ("typed", "answer"),
    [("/style 水墨画", "Ink wash"), ("/style Default", "Ink wash"), ("/ratio default", "16:9"), ("/ratio ۱:۱", "1:1")],
)
async def test_a_choice_by_another_name(bot, ann, answer_for, typed, answer):
    assert answer in await answer_for(ann, typed)


async def test_a_list_keeps_its_language_whoever_presses(in_group, ann, ben, at_rest):
    for words in ("a crane", "a carp"):
        await in_group.picture(words)
    ann.user["language_code"] = "ru"
    ann.say("/draw@ink_sandbox_bot журавль в снегу", in_group.chat)
    await at_rest()
    in_group.say("/gallery")
    gallery = await in_group.chat.next_picture()
    for label, then in (("‹ Older", "Newer ›"), ("⋯ More", "‹ Back"), ("‹ Back", "Newer ›")):
        await ben.press(gallery, in_language("ru", label))
        await until(lambda: gallery.now.button(in_language("ru", then)))  # noqa: B023


@pytest.mark.menus
@pytest.mark.parametrize("owners", ["", "My own bot."])
async def test_menus_and_the_description_follow_the_app(idle_bot, telegram, ann, apps, owners):
    telegram.descriptions[""] = owners
    await idle_bot.start()
    for language in set(LANGUAGES) - {"zh_Hant"}:
        ann.user["language_code"], wanted = APPS.get(language, language), in_language(language, "How it works")
        await until(lambda: telegram.menus.seen_by(ann, ann.chat).get("help") == wanted)  # noqa: B023
    await menus._describe(apps[-1])
    assert telegram.descriptions[""] == (owners or menus.DESCRIPTION)
    assert telegram.descriptions.get("pt") == (None if owners else in_language("pt", menus.DESCRIPTION))
