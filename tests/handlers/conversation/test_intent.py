"""What the model is told of a history."""

import pytest

from sandbox.models.script import Reply


async def test_the_intent_is_rewritten_from_the_second_request_on(bot, ann, models, card_for):
    await card_for(ann, "a crane")
    assert not models.chat.calls_as("rewriter")

    await card_for(ann, "add a moon")
    await card_for(ann, "make it snow")
    first, second = models.chat.calls_as("rewriter")
    assert first.parts == {"requests": "1. a crane\n2. add a moon"}
    assert second.parts == {"intent": first.reply, "requests": "1. make it snow"}


async def test_what_was_removed_is_not_sent_again(bot, ann, models, card_for):
    await card_for(ann, "a fisherman")
    await card_for(ann, "add a boat")
    models.chat.script(Reply("A fisherman on the bank.", role="writer"), Reply("A fisherman.", role="rewriter"))
    await card_for(ann, "remove the boat")
    await card_for(ann, "make it snow")
    assert "boat" not in models.chat.calls_as("writer")[-1].user


@pytest.mark.parametrize("trouble", ["fails", "is empty", "is still running"])
async def test_without_a_new_intent_the_last_good_one_and_the_requests_since_are_used(
    bot, ann, models, card_for, trouble
):
    await card_for(ann, "a crane")
    await card_for(ann, "add a moon")
    if trouble == "is still running":
        models.chat.hold("rewriter")
    else:
        models.chat.script(Reply.error(500, role="rewriter") if trouble == "fails" else Reply("", role="rewriter"))
    for words in ("make it snow", "add a pine"):
        ann.say(words)
        await ann.chat.next_with("Approve")

    told = models.chat.calls_as("writer")[-1].parts
    assert (told["intent"], told["requests_since"]) == ("a crane; add a moon", "1. make it snow")
    assert "⚠️" not in ann.chat.transcript


async def test_what_is_sent_stays_the_same_size_however_long_the_history(bot, ann, models, card_for):
    models.chat.script(*(Reply("A scene.", role=role) for role in ("writer", "rewriter") for _ in range(10)))
    for number in range(10):
        await card_for(ann, f"change number {number}")

    for role in ("writer", "rewriter"):
        assert len({len(call.user) for call in models.chat.calls_as(role)[2:]}) == 1
    assert models.chat.calls_as("writer")[-1].parts["first_request"] == "change number 0"
