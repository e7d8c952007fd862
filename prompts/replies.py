"""Takes out of people's and models' words what an image host would obey as a setting."""

import re

# stable-diffusion.cpp takes its settings from this tag inside a prompt.
_TAG = "<sd_cpp_extra_args>"
_CONTROL = re.compile(
    r"<sd_cpp_extra_args>(?:(?:(?!<sd_cpp_extra_args>).)*?</sd_cpp_extra_args>|\s*+\{.*)|</?sd_cpp_extra_args>",
    re.DOTALL | re.IGNORECASE,
)


def without_control_tags(text: str) -> str:
    for _pass in range(3):  # taking one tag out can close the halves of another
        text = _CONTROL.sub("", text)
    return _CONTROL.sub("…", text).strip()  # which this cannot


def without_control_tags_so_far(partial_reply: str) -> str:
    """For a stream that may have stopped halfway through a tag."""
    text = without_control_tags(partial_reply)
    before, bracket, after = text.rpartition("<")
    return before.rstrip() if bracket and _TAG.startswith(bracket + after.lower()) else text
