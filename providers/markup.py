"""Takes out of a chat model's reply its reasoning, and whatever its template or its habits wrap the answer in."""

import re

_NAMES = ("think", "thinking", "thought", "thoughts", "reasoning", "reflection", "scratchpad", "analysis")
_REASONING = {f"<{maker}{name}>": f"</{maker}{name}>" for name in _NAMES for maker in ("", "seed:", "mm:")} | {
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|start_thinking|>": "<|end_thinking|>",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis": "<|channel|>final",
    '<details type="reasoning"': "</details>",
}
_WRAPPERS = [
    *(f"<{slash}{name}>" for name in ("answer", "final", "final_answer", "output", "solution") for slash in ("", "/")),
    *("<end_of_turn>", "<eos>", "</s>"),
]
_EDGES = [*_REASONING, *_REASONING.values()]
_CASELESS = re.IGNORECASE | re.ASCII
_EDGE = re.compile(rf"(?=<[^<]|\[|◁)(?:{'|'.join(map(re.escape, _EDGES))})", _CASELESS)
_ANY_WRAPPER = rf"(?=<[^<])(?:{'|'.join(_WRAPPERS)})"
# In the middle of a line, such a tag is what the picture is about.
_WRAPPER = re.compile(rf"(?:^|(?<=>)){_ANY_WRAPPER}|{_ANY_WRAPPER}(?= ?(?:$|<))", _CASELESS | re.MULTILINE)
_TOKEN = re.compile(r"<\|(?:channel|start)\|>\w*|<[|｜][\w:▁]{1,40}[|｜]>", _CASELESS)
_FENCE = re.compile(
    r"""(?:^|(?<=>)) (?:(?:here\b|sure\b|(?:the\ |image\ )?prompt)[^\n<>]{0,80}:\n{1,2})? ``` (?:\w{0,20}(?:\n|\Z))?
    | ```(?=\ {0,4}(?:$|<))""",
    _CASELESS | re.MULTILINE | re.VERBOSE,
)
_LABEL = re.compile(r"(\A|</\w{1,12}>|/>)[*#\s]{0,8}(?:image |final )?prompt\**:\**", _CASELESS)
_HALF_MARKS = {mark[:length] for mark in (*_EDGES, *_WRAPPERS, "```") for length in range(1, len(mark))}
_LAST_MARK = re.compile(r"(<[|｜][\w:▁]*[|｜]?|[<\[◁][^<\[◁]*|`+)\Z")
_LONGEST_MARK = 48


def answer_in(reply: str) -> str:
    # A stream can split an emoji into its surrogates, and the store takes neither those nor NUL.
    text = reply.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").replace("\0", "")
    text = _WRAPPER.sub("", _TOKEN.sub("", _without_reasoning(text)).strip()).strip()
    if "```" in text:
        text = _FENCE.sub("", text)
    return _LABEL.sub(r"\1", text).strip()


def answer_so_far(partial_reply: str) -> str:
    """Like `answer_in`, for a stream that may have stopped halfway through a mark."""
    text = answer_in(partial_reply)
    last = _LAST_MARK.search(text, max(0, len(text) - _LONGEST_MARK))
    is_half = last and (last[0].lower() in _HALF_MARKS or last[0][:2] in ("<|", "<｜"))
    return text[: last.start()].rstrip() if last and is_half else text


def _without_reasoning(text: str) -> str:
    edges = [(edge[0].lower(), *edge.span()) for edge in _EDGE.finditer(text)]
    last_at = {mark: at for mark, at, _end in edges}
    kept, start, awaited = [], 0, None
    for mark, at, end in edges:
        if awaited:
            start, awaited = (end, None) if mark == awaited else (start, awaited)
        elif closer := _REASONING.get(mark):
            # One that is never closed is a word like any other, unless it stands where reasoning does.
            if mark == "<think>" or last_at.get(closer, 0) > at or text[at - 1 : at] in ("", "\n", ">"):
                kept.append(text[start:at])
                awaited = closer
        elif not start and mark != "</details>":  # the chat template opened it
            start = end
    return "".join(kept) + ("" if awaited else text[start:])
