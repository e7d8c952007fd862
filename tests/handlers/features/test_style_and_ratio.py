import pytest

from prompts.styles import Styles
from sandbox.models import Reply
from sandbox.waiting import until


async def test_picking_a_style_rewrites_the_same_scene_on_the_same_card(anywhere, models):
    card = await anywhere.card("a crane")
    anywhere.press(card, "Style")
    await anywhere.choose(card, "Ukiyo-e")
    assert await anywhere.card() is card
    await anywhere.paint(card)

    first, second = models.chat.calls_as("writer")
    assert second.style == Styles()["ukiyo-e"].description
    assert second.parts["previous_prompt"] == first.reply
    assert "rice paper" not in second.reply
    assert [call.prompt for call in models.images.calls] == card.now.marked("pre") == [second.reply]


async def test_a_picked_style_and_ratio_last_through_refinements(private, models):
    card = await private.card("a crane")
    private.press(card, "Style")
    await private.choose(card, "Watercolour")
    private.press(await private.card(), "16:9")
    await private.choose(card, "2:3")
    await private.card()
    private.say("add a moon")

    assert "Watercolour · 2:3" in (await private.card()).text
    assert models.chat.calls_as("writer")[-1].parts["history"].startswith("1. a crane")


@pytest.mark.parametrize(("menu", "choice"), [("Style", "Back"), ("Style", "Ink wash"), ("16:9", "✓ 16:9")])
async def test_leaving_a_list_without_a_change_puts_the_card_back(private, models, menu, choice):
    card = await private.card("a crane")
    before = card.now
    private.press(card, menu)
    await private.choose(card, choice)
    await until(lambda: card.now.button("Approve"))

    assert card.now == before
    assert len(models.chat.calls) == 1


async def test_a_failing_rewrite_gives_the_card_back_and_can_be_retried(anywhere, models):
    card = await anywhere.card("a crane")
    prompt = card.now.marked("pre")
    models.chat.script(Reply("Half a new prompt", role="writer", finish="length"))
    anywhere.press(card, "Style")
    await anywhere.choose(card, "Ukiyo-e")
    notice = await anywhere.next_with("Retry")

    assert notice is not card
    assert card.now.marked("pre") == prompt
    assert card.now.button(anywhere.wording("Approve"))
    anywhere.press(notice, "Retry")
    assert anywhere.wording("Ukiyo-e") in (await anywhere.card()).text


async def test_two_styles_picked_at_once_are_one_rewrite(in_group, models):
    card = await in_group.card("a crane")
    release = models.chat.hold("writer")
    in_group.press(card, "Style")
    await in_group.choose(card, "Ukiyo-e")
    assert "being rewritten" in await in_group.press(card, "Watercolour")
    release.set()

    assert "Ukiyo-e" in (await in_group.card()).text
    assert len(models.chat.calls) == 2


async def test_a_restart_finishes_a_rewrite_on_its_card(bot, private, models):
    card = await private.card("a crane")
    models.chat.hold("writer")
    private.press(card, "Style")
    await private.choose(card, "Ukiyo-e")
    await models.chat.called(2)
    await bot.restart()

    assert await private.card() is card
    assert "Ukiyo-e" in card.text


async def test_a_late_translation_goes_only_to_the_draft_that_it_is_for(private, models):
    private.in_chinese, release = True, models.chat.hold("translator")
    models.chat.script(Reply("第二稿的译文", role="translator"))
    card = await private.card("一只鹤")
    late = await models.chat.called(2)
    private.press(card, "Style")
    await private.choose(card, "Ukiyo-e")
    await private.chat.next_saying("第二稿的译文")
    rewritten = len(card.versions)
    release.set()
    await until(lambda: late.ended_at)
    await private.catch_up()

    assert all("第二稿的译文" in version.text for version in card.versions[rewritten - 1 :])
    await private.tap(card, "Undo")
    await private.chat.next_saying(late.reply)


async def test_a_late_translation_follows_a_change_of_ratio(private, models):
    private.in_chinese, release = True, models.chat.hold("translator")
    card = await private.card("一只鹤")
    private.person.press(card, "16:9")
    private.person.press(await private.chat.next_with("2:3"), "2:3")
    await private.card()
    release.set()

    assert await private.chat.next_saying("示意译文") is card
    assert card.now.button("2:3")


async def test_the_operators_styles_are_reached_by_paging(bot, private, models, tmp_path):
    for number in range(9):
        (tmp_path / f"own-{number}.toml").write_text(f'name = "Own {number}"\ndescription = "Manner {number}."')
    await bot.restart(STYLES_DIR=str(tmp_path))
    card = await private.card("a crane")
    private.press(card, "Style")
    offered = set()
    for _ in range(3):
        await private.next_with("More ›")
        offered |= {label.removeprefix("✓ ") for label in card.buttons}
        last_page = card.now
        private.press(card, "More")
    assert offered >= {style.name for style in Styles(tmp_path)}

    private.person.press_data(card, last_page.button("Own 8")["callback_data"])
    assert "Own 8" in (await private.card()).text
    assert models.chat.calls[-1].style == "Manner 8."


async def test_picking_a_ratio_needs_no_model_call(anywhere, models):
    card = await anywhere.card("a crane")
    anywhere.person.press(card, "16:9")
    anywhere.person.press(await anywhere.chat.next_with("9:16"), "9:16")
    assert await anywhere.card() is card
    await anywhere.paint(card)

    [written], [painted] = models.chat.calls_as("writer"), models.images.calls
    assert (painted.prompt, painted.body["size"]) == (written.reply, "1008x1792")


async def test_every_ratio_is_painted_at_its_size(private, models):
    sizes = {"1:1": "1024x1024", "3:2": "1536x1024", "2:3": "1024x1536", "1.91:1": "1680x880", "2.35:1": "1808x768"}
    sizes |= {"4:3": "1536x1152", "3:4": "1152x1536", "4:5": "1024x1280"}
    card, shown = await private.card("a crane"), "16:9"
    for ratio in sizes:
        private.press(card, shown)
        await private.choose(card, ratio)
        await private.paint(card := await private.card())
        shown = ratio

    assert [call.body["size"] for call in models.images.calls] == list(sizes.values())


@pytest.mark.parametrize(("menu", "choice"), [("Style", "Ukiyo-e"), ("16:9", "2:3")])
async def test_a_choice_that_is_no_longer_offered_is_refused(private, models, menu, choice):
    card = await private.card("a crane")
    private.press(card, menu)
    await private.next_with(choice)

    assert "no longer" in await private.person.press_data(card, card.now.button(choice)["callback_data"] + "0")
    assert len(models.chat.calls) == 1


async def test_a_style_whose_rewrite_was_refused_does_not_reach_the_next_words(private, models, at_rest):
    card = await private.card("a crane")
    private.press(card, "Style")
    rewriting = models.chat.hold()
    await private.choose(card, "Watercolour")
    await models.chat.called(2)
    private.send_document("x.png", b"not a picture")
    await private.next_saying("cannot read")
    rewriting.set()
    await at_rest()
    private.say("add a moon")
    await at_rest()
    assert models.chat.calls_as("writer")[-1].parts["current_style"] == "ink-wash"
