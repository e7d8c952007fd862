"""What each model call is told."""

import pytest

from prompts import messages
from prompts.messages import Recap


def size_of(call):
    return sum(len(message["content"]) for message in call)


def history_of(requests):
    return Recap("a crane " * 5000, "an intent " * 5000, [f"change {number}" for number in range(requests)], "A crane.")


def test_before_there_is_an_intent_each_request_is_sent_once():
    _system, user = messages.write_prompt("", Recap("a crane", "", ["a crane", "add a moon"], "A bird."), "snow")
    assert [user["content"].count(request) for request in ("a crane", "add a moon")] == [1, 1]


@pytest.mark.parametrize(
    "build",
    [
        lambda recap: messages.write_prompt("Ink.", recap, "add a moon"),
        lambda recap: messages.suggest_ideas(recap, "English"),
        messages.rewrite_intent,
    ],
    ids=["prompt", "ideas", "intent"],
)
def test_a_call_has_a_greatest_size_even_when_no_intent_has_been_written_for_long(build):
    assert size_of(build(history_of(20_000))) == size_of(build(history_of(40_000)))
