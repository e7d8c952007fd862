"""What a person is told when a model fails, and what it costs them."""

import asyncio
import socket

import pytest

from sandbox.models.script import Reply


@pytest.fixture
def closed_url():
    """A port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(""), "empty"),
        (Reply("<think>On and on"), "empty"),
        (Reply("A crane on a", finish="length"), "cut off"),
        (Reply("A crane on a", finish="insufficient_system_resource"), "cut off"),
        (Reply("A crane on a", finish=None), "cut off"),
        (Reply("A crane on a pine", drop=True, after_words=3), "cut off"),
        (Reply("A crane", finish="content_filter"), "safety rules"),
        (Reply.error(401), "API key"),
        (Reply.error(402), "no balance"),
        (Reply.error(400, "Model Not Exist"), "retired"),
        (Reply.error(429), "rate limit"),
        (Reply.error(503), "server error"),
    ],
)
async def test_a_failed_prompt_is_never_offered_and_retry_writes_it_again(bot, ann, models, at_rest, reply, cause):
    models.chat.script(reply)
    ann.say("a crane")
    await at_rest()
    [notice] = ann.chat.bot_messages
    assert cause in notice.text
    assert not any(version.button("Approve") for version in notice.versions)

    await asyncio.gather(ann.press(notice, "Retry"), ann.press(notice, "Retry"))
    await at_rest()
    assert ann.chat.bot_messages == [notice]
    assert notice.now.button("Approve")
    assert [call.parts["new_request"] for call in models.chat.calls] == ["a crane", "a crane"]


async def test_keep_alive_comments_do_not_put_off_the_chat_timeout(idle_bot, ann, models):
    await idle_bot.start(CHAT_TIMEOUT="1")
    models.chat.hold()
    ann.say("a crane")
    assert "timed out" in (await ann.chat.next_with("Retry")).text


async def test_a_chat_model_that_cannot_be_reached_is_named(idle_bot, ann, closed_url):
    await idle_bot.start(CHAT_BASE_URL=closed_url)
    ann.say("a crane")
    assert "could not be reached" in (await ann.chat.next_with("Retry")).text


@pytest.mark.parametrize(
    ("reply", "cause", "is_free"),
    [
        (Reply.error(400, code="moderation_blocked"), "safety rules", True),
        (Reply.error(400, "The model 'dall-e-3' does not exist.", code="invalid_value"), "retired", True),
        (Reply.error(400, "Invalid size."), "Invalid size", True),
        (Reply.error(401), "API key", True),
        (Reply.error(403, "Your organization must be verified."), "verified", True),
        (Reply.error(429, type="insufficient_quota"), "no balance", True),
        (Reply.error(429, headers={"Retry-After": "600"}), "rate limit", True),
        (Reply.error(500), "server error", False),
        (Reply(status=504, body="<html>Gateway timeout</html>"), "server error", False),
        (Reply(drop=True), "cut off", False),
        (Reply(body={"data": []}), "empty", False),
        (Reply(body={"data": [{"url": "file:///picture.png"}]}), "cannot use", False),
        (Reply(picture=b"not a picture"), "cannot use", False),
    ],
)
async def test_a_failed_render_is_one_request_and_gives_quota_back_only_if_it_was_free(
    bot, ann, models, card_for, at_rest, reply, cause, is_free
):
    models.images.script(reply)
    card = await card_for(ann, "a crane")
    ann.press(card, "Approve")
    notice = await ann.chat.next_with("Retry")
    await at_rest()
    assert cause in notice.text
    assert ("cost nothing" if is_free else "may have been billed. Retry buys another") in notice.text
    assert "Painting" not in card.text
    assert len(models.images.calls) == 1

    await asyncio.gather(ann.press(notice, "Retry"), ann.press(notice, "Retry"))
    await at_rest()
    assert [picture.text for picture in ann.chat.pictures] == [f"{19 if is_free else 18} pictures left today"]


async def test_a_render_that_times_out_is_not_sent_again(idle_bot, ann, models, card_for, answer_for):
    await idle_bot.start(IMAGE_TIMEOUT="1")
    models.images.hold()
    await card_for(ann, "a crane")
    notice = await answer_for(ann, "/approve")

    assert "timed out" in notice
    assert "19 pictures left" in await answer_for(ann, "/usage")
    assert len(models.images.calls) == 1


async def test_a_refused_connection_costs_nothing(idle_bot, ann, closed_url, card_for, answer_for):
    await idle_bot.start(IMAGE_BASE_URL=closed_url)
    await card_for(ann, "a crane")
    assert "could not be reached" in await answer_for(ann, "/approve")
    assert "20 pictures left" in await answer_for(ann, "/usage")


async def test_a_plain_rate_limit_passes_by_itself(bot, ann, models, card_for, answer_for):
    models.images.script(Reply.error(429, code="rate_limit_exceeded"))
    await card_for(ann, "a crane")
    assert await answer_for(ann, "/approve") == "19 pictures left today"
    assert [call.status for call in models.images.calls] == [429, 200]


@pytest.mark.parametrize("host", ["stable-diffusion.cpp", "localai"], ids=["base64", "url"])
async def test_a_picture_over_50_mb_is_refused_by_name(bot, ann, models, card_for, answer_for, host):
    models.images.dialect = host
    models.images.script(Reply(picture=bytes(50 * 2**20 + 1)))
    await card_for(ann, "a crane")
    notice = await answer_for(ann, "/approve")
    assert "50 MB" in notice
    assert "may have been billed" in notice


async def test_a_refused_prompt_is_kept_and_can_be_refined(bot, ann, models, card_for, answer_for):
    models.images.script(Reply.error(400, code="content_policy_violation"))
    await card_for(ann, "a duel")
    await answer_for(ann, "/approve")
    assert "a duel; with brushes" in (await card_for(ann, "with brushes")).text


@pytest.mark.parametrize(
    "words",
    [
        "bad_field <size> for {key}",
        '{{"error": {{"key": "{key}"}}}}',
        "Traceback (most recent call last): {key}",
        "\ud83c",
    ],
    ids=["markup", "json", "traceback", "half an emoji"],
)
async def test_a_providers_words_reach_the_person_with_no_key_traceback_or_json(bot, ann, models, answer_for, words):
    models.chat.script(Reply.error(400, words.format(key=models.chat.key)))
    notice = await answer_for(ann, "a crane")
    assert "rejected" in notice
    assert not [unfit for unfit in (models.chat.key, "Traceback", "{") if unfit in notice]


@pytest.mark.parametrize("mistaken", ["providers.chat.Reply.take", "providers.image_replies.checked"])
async def test_a_mistake_of_our_own_is_logged_and_not_blamed_on_the_host(bot, ann, monkeypatch, caplog, mistaken):
    bot.may_slip = True
    monkeypatch.setattr(mistaken, None)
    ann.say("a crane")
    if "image" in mistaken:
        ann.press(await ann.chat.next_with("Approve"), "Approve")

    assert "on my side" in (await ann.chat.next_with("Retry")).text
    assert "TypeError" in caplog.text


@pytest.mark.parametrize("length", [100_001, 3_000_000])
async def test_a_reply_past_the_limit_is_cut_off_even_in_one_chunk(private, models, length):
    models.chat.script(Reply("i" * length))
    private.say("a crane")
    assert "100,000 characters" in (await private.next_with("Retry")).text


@pytest.mark.parametrize("only_streams", [False, True])
async def test_in_a_crowd_replies_are_read_whole_unless_the_host_only_streams(
    private, models, monkeypatch, only_streams
):
    monkeypatch.setattr("providers.chat.CROWD", 0)
    models.chat.script(*[Reply.error(400, "This model only streams.")] * only_streams)
    assert "a crane" in (await private.card("a crane")).text
    assert [call.body.get("stream") for call in models.chat.calls] == [None, *[True] * only_streams]
