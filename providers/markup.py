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
    *("<|start|>assistant", "<end_of_turn>", "<eos>", "</s>"),
]
_EDGES = [*_REASONING, *_REASONING.values()]
_CASELESS = re.IGNORECASE | re.ASCII
_EDGE = re.compile("|".join(map(re.escape, _EDGES)), _CASELESS)
_WRAPPER = re.compile(
    "|".join([r"<\|channel\|>\w*", *map(re.escape, _WRAPPERS), r"<[|｜][\w:▁]{1,40}[|｜]>"]), _CASELESS
)
_FENCE = re.compile(
    r"""(?:^|(?<=>)) (?:[^\n<>]{0,80}[:：]\n{1,2})? ``` (?:\w{0,20}(?:\n|\Z))?  # with the line that introduces it
    | ```(?=\ {0,4}(?:$|<))""",
    re.MULTILINE | re.VERBOSE,
)
_LABEL = re.compile(r"(?:\A|(?<=>))\s{0,4}[*#\s]{0,4}(?:image |final )?prompt\**:\**", _CASELESS)
_HALF_MARKS = {mark[:length] for mark in (*_EDGES, *_WRAPPERS, "```") for length in range(1, len(mark))}
_LAST_MARK = re.compile(r"(<[|｜][\w:▁]*[|｜]?|[<\[◁][^<\[◁]*|`+)\Z")
_LONGEST_MARK = 48


def answer_in(reply: str) -> str:
    # A stream can split an emoji into its surrogates, and the store takes neither those nor NUL.
    text = reply.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").replace("\0", "")
    text = _WRAPPER.sub("", _without_reasoning(text)).strip()
    if "```" in text:
        text = _FENCE.sub("", text)
    return _LABEL.sub("", text).strip()


def answer_so_far(partial_reply: str) -> str:
    """Like `answer_in`, for a stream that may have stopped halfway through a mark."""
    text = answer_in(partial_reply)
    last = _LAST_MARK.search(text, max(0, len(text) - _LONGEST_MARK))
    is_half = last and (last[0].lower() in _HALF_MARKS or last[0][:2] in ("<|", "<｜"))
    return text[: last.start()].rstrip() if last and is_half else text


def _without_reasoning(text: str) -> str:
    """A chat template may open the reasoning itself, so that only its end is in the reply."""
    kept, start, awaited = [], 0, None
    for edge in _EDGE.finditer(text):
        mark = edge[0].lower()
        if awaited and mark != awaited:
            continue
        if not awaited and (mark in _REASONING or start):
            kept.append(text[start : edge.start()])
        start, awaited = edge.end(), _REASONING.get(mark)
    return "".join(kept) + ("" if awaited else text[start:])
