"""What the model is told of a history."""

import re

import pytest

from sandbox.models.script import Reply


async def test_the_intent_is_rewritten_from_the_second_request_on(bot, ann, models, card_for):
    await card_for(ann, "a crane")
    assert not models.chat.calls_as("rewriter")

    await card_for(ann, "add a moon")
    await card_for(ann, "make it snow")
    first, second = models.chat.calls_as("rewriter")
    assert first.parts == {"requests": "1. a crane\n2. add a moon"}
    assert (second.parts["intent"], second.parts["requests"]) == (first.reply, "1. make it snow")
    assert "2. add a moon" in second.parts["history"], "so that it knows what 'bring it back' means"


@pytest.mark.parametrize("trouble", ["fails", "is empty", "is still running"])
async def test_without_a_new_intent_the_last_good_one_is_used(bot, ann, models, card_for, trouble):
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
    assert (told["intent"], told["history"].splitlines()[-1]) == ("a crane; add a moon", "3. make it snow")
    assert "⚠️" not in ann.chat.transcript


async def test_the_writer_gets_every_request_and_each_call_begins_as_the_last_did(bot, ann, models, card_for):
    requests = ["a courtyard", "add a well with a cracked rim", "remove the well", "at dusk", "put the well back"]
    for request in requests:
        await card_for(ann, request)

    *_, earlier, last = models.chat.calls_as("writer")
    assert re.findall(r"(?m)^(\d)\. (.*)", last.parts["history"]) == list(zip("1234", requests, strict=False))
    assert last.user.startswith(earlier.user.partition("\n</history>")[0])
