"""Takes out of a model's text what is not meant for people or for the painter."""

import re

# A chat template may open the reasoning itself, so that only its end tag is in the reply.
_REASONING = re.compile(r"<think>.*?(?:</think>|\Z)|\A(?:(?!<think>).)*?</think>", re.DOTALL | re.IGNORECASE)
# stable-diffusion.cpp takes its settings from this tag inside a prompt.
_CONTROL = re.compile(
    r"<sd_cpp_extra_args>(?:(?:(?!<sd_cpp_extra_args>).)*?</sd_cpp_extra_args>|\s*+\{.*)|</?sd_cpp_extra_args>",
    re.DOTALL | re.IGNORECASE,
)
_HIDDEN_TAGS = ("<think>", "<sd_cpp_extra_args>")


def without_control_tags(text: str) -> str:
    for _pass in range(3):  # taking one tag out can close the halves of another
        text = _CONTROL.sub("", text)
    return _CONTROL.sub("…", text).strip()  # which this cannot


def clean(reply: str) -> str:
    # A stream can split an emoji into its surrogates, and the store takes neither those nor NUL.
    text = reply.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").replace("\0", "")
    return without_control_tags(_REASONING.sub("", text))


def clean_so_far(partial_reply: str) -> str:
    """Like `clean`, for a stream that may have stopped halfway through a tag."""
    text = clean(partial_reply)
    before, bracket, after = text.rpartition("<")
    is_in_tag = bracket and any(tag.startswith(bracket + after.lower()) for tag in _HIDDEN_TAGS)
    return before.rstrip() if is_in_tag else text
