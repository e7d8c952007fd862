"""What each model call is told."""

import pytest

from prompts import messages, writer

INTENT = "an intent " * 5000


def size_of(call):
    return sum(len(message["content"]) for message in call)


@pytest.mark.parametrize(
    "build",
    [
        lambda requests: messages.call("writer", history=writer.numbered(list(map(writer.Entry, requests)))),
        lambda requests: messages.suggest_ideas(INTENT, requests, "A crane.", "English"),
        lambda requests: messages.rewrite_intent("1. a crane", INTENT, requests),
    ],
    ids=["prompt", "ideas", "intent"],
)
def test_a_call_has_a_greatest_size_even_when_no_intent_has_been_written_for_long(build):
    long, longer = ([f"change {number}" for number in range(count)] for count in (20_000, 40_000))
    assert size_of(build(long)) == size_of(build(longer))
