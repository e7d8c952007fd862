"""/style, /ratio and /language."""

import pytest

from prompts.styles import Styles


async def test_defaults_picked_by_button_shape_new_pictures_also_after_a_restart(bot, anywhere, models):
    anywhere.say("/style")
    anywhere.press(await anywhere.next_with("Watercolour"), "Watercolour")
    await anywhere.next_saying("style for new pictures is now")
    anywhere.say("/ratio")
    anywhere.person.press(await anywhere.chat.next_with("2:3"), "2:3")
    await anywhere.next_saying("shape for new pictures is now")
    await bot.restart()
    await anywhere.picture("a crane")

    assert models.chat.calls[0].style == Styles()["watercolour"].description
    assert models.images.calls[0].body["size"] == "1024x1536"


@pytest.mark.parametrize(
    ("typed", "style"),
    [
        ("Ukiyo E", Styles()["ukiyo-e"].description),
        ("watercolor", Styles()["watercolour"].description),
        ("none", "No set manner."),
        ("soft <b>pencil</b> on {grey} paper", "soft <b>pencil</b> on {grey} paper"),
    ],
    ids=["name", "spelling", "none", "own words"],
)
async def test_style_takes_a_name_or_the_persons_own_words(private, models, typed, style):
    private.say(f"/style {typed}")
    await private.card("a crane")

    assert models.chat.calls[0].style == style


async def test_a_style_can_be_named_in_chinese_while_the_app_is_in_english(private, models):
    private.in_chinese = True
    private.say(f"/style {private.wording('Ukiyo-e')}")
    await private.card("一只鹤")

    assert models.chat.calls[0].style == Styles()["ukiyo-e"].description


async def test_the_list_of_default_styles_pages(bot, private, tmp_path):
    (tmp_path / "woodcut.toml").write_text('name = "Woodcut"\ndescription = "Bold cuts."')
    await bot.restart(STYLES_DIR=str(tmp_path))
    private.say("/style")
    menu = await private.next_with("More")
    private.press(menu, "More")
    await private.choose(menu, "Woodcut")
    await private.next_saying("is now: Woodcut")

    assert "Woodcut · 16:9" in (await private.card("a crane")).text


@pytest.mark.parametrize(("typed", "ratio"), [("9：16", "9:16"), ("3 x 2", "3:2"), ("2,35:1", "2.35:1")])
async def test_a_ratio_can_be_typed(private, typed, ratio):
    private.say(f"/ratio {typed}")

    assert (await private.card("a crane")).now.button(ratio)


async def test_language_sets_the_translation_and_the_bots_own_words(anywhere, models):
    anywhere.say("/language")
    anywhere.person.press(await anywhere.chat.next_with("中文"), "中文")
    anywhere.in_chinese = True
    await anywhere.next_saying("The language here is now")
    card = await anywhere.card("a crane")

    assert await anywhere.chat.next_saying("示意译文") is card


async def test_any_language_can_be_named_and_auto_follows_the_request_again(private, models):
    private.say("/language French")
    await private.chat.answer_to(private.chat.messages[-1])
    private.say("一只鹤")
    await private.chat.next_saying("Stand-in for French")
    private.say("/language auto")
    private.say("/new 一只鹤")

    assert "Chinese" in (await models.chat.called(4)).parts["language"]


async def test_english_means_no_translation_even_of_a_chinese_request(private, models):
    private.say("/language en")
    await private.picture("一只鹤")

    assert not models.chat.calls_as("translator")


@pytest.mark.parametrize(
    ("command", "refusal"),
    [("/ratio 7:5", "16:9, 1:1"), ("/language Elvish", "do not know"), ("/style " + "ink " * 600, "2,000")],
    ids=["ratio", "language", "style"],
)
async def test_a_default_that_cannot_be_used_is_refused_and_changes_nothing(private, models, command, refusal):
    assert refusal in (await private.chat.answer_to(private.say(command))).text
    assert "Ink wash · 16:9" in (await private.card("a crane")).text


@pytest.mark.parametrize(("command", "choice"), [("/style", "Ukiyo-e"), ("/ratio", "2:3"), ("/language", "English")])
async def test_in_a_group_only_its_admins_set_defaults(in_group, ben, command, choice):
    typed = ben.say(in_group.addressed(f"{command} {choice}"), in_group.chat)
    assert "admins" in (await in_group.chat.answer_to(typed)).text
    in_group.say(command)
    assert "admins" in await ben.press(await in_group.next_with(choice), choice)

    assert "Ink wash · 16:9" in (await in_group.card("a crane")).text


async def test_defaults_belong_to_one_chat(in_group, ann):
    in_group.say("/ratio 1:1")
    await in_group.next_saying("is now")
    ann.say("a crane")

    assert (await ann.chat.next_with("Approve")).now.button("16:9")
