"""Reads the tags of the writer's reply. It is given all the text so far, so where a stream was cut cannot matter.

It also takes out of people's and models' words the control tags that an image host would obey as a setting.
"""

import re
from dataclasses import dataclass

_VALUED = ("say", "ratio", "style", "back", "offer", "caption", "title", "inscription", "seal", "place")
_SENTENCES = ("say", "caption", "title", "inscription", "place")
_FLAGS = ("new", "retouch", "undo", "elsewhere")
# A small model copies the parts of its own message, and makes up tags. These go with all that is in them,
_DROPPED = (
    *("styles", "ratios", "history", "intent", "current_style", "current_ratio", "reference_photos"),
    *("exchanges", "language", "button_labels", "wanted", "article", "characters", "wishes", "painted", "page"),
    *("lettering", "look"),
)
# and these leave their text, which may be the prompt.
_UNWRAPPED = (
    *("prompt", "previous_prompt", "series", "picture", "failed_request", "new_request", "requests"),
    *("previous_instruction", "response", "reply", "edit", "cover", "ideas", "sketches", "illustrate"),
)
NAMES = (*_VALUED, *_FLAGS, *_DROPPED, *_UNWRAPPED)

_TAG = re.compile(
    rf"""< (?: (?=/?\w) | (?=[/\s]{{1,4}}\w+[/\s]{{0,4}}>) )  # with spaces only if its bracket closes
    \s* (?P<slash>/?) \s* (?P<name>{"|".join(NAMES)}) (?![\w-])
    (?P<rest> (?:\ ++\w++)?=[^<>\n]*>? | \ ++\w++\ *+/> | \s*+/?\s*+> | /? )""",
    re.IGNORECASE | re.ASCII | re.VERBOSE,
)
_HALF_TAG = re.compile(r"<[/\s]*+(\w*+)[/\s]*+")
_GAP = "\0"  # where a tag stood
# stable-diffusion.cpp takes its settings from this tag inside a prompt.
_CONTROL_TAG = "<sd_cpp_extra_args>"
_CONTROL = re.compile(
    r"<sd_cpp_extra_args>(?:(?:(?!<sd_cpp_extra_args>).)*?</sd_cpp_extra_args>|\s*+\{.*)|</?sd_cpp_extra_args>",
    re.DOTALL | re.IGNORECASE,
)


@dataclass(frozen=True)
class Tagged:
    prompt: str = ""
    say: str = ""
    ratio: str = ""
    style: str = ""
    back: str = ""
    caption: str = ""
    title: str | None = None  # an empty one removes it, as with the next two
    inscription: str | None = None
    seal: str | None = None
    places: tuple[str, ...] = ()
    offers: tuple[str, ...] = ()
    is_new: bool = False
    is_retouch: bool = False
    is_undo: bool = False
    is_elsewhere: bool = False  # the words are for the writer, or if the writer says so, for the planner

    @property
    def goes_back(self) -> bool:
        return bool(self.back or self.is_undo)

    @property
    def letters(self) -> bool:
        return bool(self.places) or any(each is not None for each in (self.title, self.inscription, self.seal))


def read(reply: str) -> Tagged:
    return _read(without_control_tags(reply), is_whole=True)


def read_so_far(partial_reply: str) -> Tagged:
    return _read(without_control_tags_so_far(partial_reply), is_whole=False)


def without_tags(reply: str) -> str:
    """For a call that was not offered the tags. What stands between them stays."""
    return _tidy(_TAG.sub(_GAP, reply))


def as_text(words: str) -> str:
    """A person's words, made so that they can neither end their part of a message nor come back as a tag."""
    return _TAG.sub(lambda tag: tag[0].replace("<", "‹").replace(">", "›"), words)


def without_control_tags(text: str) -> str:
    for _pass in range(3):  # taking one tag out can close the halves of another
        text = _CONTROL.sub("", text)
    return _CONTROL.sub("…", text).strip()  # which this cannot


def without_control_tags_so_far(partial_reply: str) -> str:
    """For a stream that may have stopped halfway through a tag."""
    text = without_control_tags(partial_reply)
    before, bracket, after = text.rpartition("<")
    return before.rstrip() if bracket and _CONTROL_TAG.startswith(bracket + after.lower()) else text


def _read(reply: str, *, is_whole: bool) -> Tagged:
    found: dict[str, list[str]] = {name: [] for name in NAMES}
    names, texts = [""], [""]  # of the reply itself, and then of each tag that is open

    def close(*, was_left_open: bool) -> None:
        name, text = names.pop(), texts.pop()
        value, rest = _where_it_should_have_closed(name, text) if was_left_open else (text, "")
        found[name].append(_tidy(value))
        texts[-1] += rest

    texts[0], *pieces = _TAG.split(reply)
    for slash, spelling, rest, after in zip(*(pieces[start::4] for start in range(4)), strict=True):
        name = spelling.lower()
        texts[-1] += _GAP
        if name in names:
            while names[-1] != name:
                close(was_left_open=True)
            close(was_left_open=False)
        elif name in _FLAGS:
            found[name].append(name)
        elif "/" in rest or rest.startswith("="):  # as in <ratio value="9:16"/>, which needs no closing
            found[name].append(_tidy(rest.rpartition("=")[2].strip(" \"'/>")))
        elif name not in _UNWRAPPED and not slash:
            names.append(name)
            texts.append("")
        texts[-1] += after
    while names[-1]:
        is_being_written = not is_whole and len(names) == 2 and _GAP not in texts[-1]
        close(was_left_open=not is_being_written)

    def first(name: str) -> str:
        return next(filter(None, found[name]), "")

    def if_given(name: str) -> str | None:
        return first(name) if found[name] else None

    prompt = _tidy(texts[0])
    return Tagged(
        prompt=prompt if any(map(str.isalnum, prompt)) else "",
        say=" ".join(filter(None, found["say"])),
        ratio=first("ratio"),
        style=first("style"),
        back=first("back"),
        caption=first("caption"),
        title=if_given("title"),
        inscription=if_given("inscription"),
        seal=if_given("seal"),
        places=tuple(found["place"]),
        offers=tuple(dict.fromkeys(re.findall(r"\w+", " ".join(found["offer"]).lower()))),
        is_new=bool(found["new"]),
        is_retouch=bool(found["retouch"]),
        is_undo=bool(found["undo"]),
        is_elsewhere=bool(found["elsewhere"]),
    )


def _where_it_should_have_closed(name: str, text: str) -> tuple[str, str]:
    """A sentence ends with its line, and any other value with its first word."""
    value, *rest = re.split(rf"[\n{_GAP}]" if name in _SENTENCES else rf"[\s{_GAP}]", text.lstrip(), maxsplit=1)
    return value, "".join(rest)


def _without_half_tag(text: str) -> str:
    while "<" in text and (last := _HALF_TAG.fullmatch(text, text.rfind("<"))):
        if not any(name.startswith(last[1].lower()) for name in NAMES):
            break
        text = text[: last.start()]
    return text


def _tidy(text: str) -> str:
    """Half a tag before a gap goes too, or it could close with what follows the gap."""
    return " ".join(filter(None, (_without_half_tag(piece).strip(" ") for piece in text.split(_GAP)))).strip()
