"""Plays each role of the chat model by rote. People's words pass through, so that they can be followed."""

import json
import re
from collections.abc import Callable

from prompts.messages import Role
from prompts.structures import MOST_PAGES
from prompts.styles import NO_STYLE
from sandbox.loopback import Json
from sandbox.models import mending, talking

Parts = dict[str, str]

TRANSLATION_MARK = "【示意译文】"
_NUMBERS = {
    word: number
    for words in (["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], "两三四五六七八九十")
    for number, word in enumerate(words, 2)
}
_COUNT = re.compile(rf"(\d+|{'|'.join(_NUMBERS)})[ -]?(?:page|picture|页|张)")
_OPENING = "A picture of "
_COMPOSITION = "The subject sits off centre, with open space around it. The light is soft and the distance fades."
_CHANGE, _THE_REST = "Change only this: ", ". Everything else stays exactly as it is."
_NO_MORE = {"none", "no", "nothing", "没有", "无"}


def answer(role: Role | None, parts: Parts) -> str:
    reply = _PLAYERS[role](parts) if role else "OK"
    return reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)


def _write(parts: Parts) -> str:
    request = parts.get("new_request", "")
    if "page" in parts and (caption := mending.caption_in(request)):
        return f"<caption>{caption}</caption>"
    if "page" in parts and re.search("(?i)swap|drop page|add a page|call it|对调|加一页|标题", request):
        return "<elsewhere/>"
    tags, wants_prompt = talking.tags_for(parts, in_chinese=_wants_chinese(parts))
    if not wants_prompt:
        return tags
    if "<retouch/>" in tags:
        return tags + _retouch({"previous_instruction": talking.waiting_edit(parts), "new_request": request})
    earlier = "" if "<new/>" in tags else parts.get("previous_prompt", "")
    painted, *retouches = earlier.split("\nThen: ")
    scene = _joined(
        _scene_of(painted),
        *map(_change_in, retouches),
        parts.get("failed_request", ""),
        re.sub(r'(?i)^(something else|换一个)[:：] *|,? titled ["“].*', "", request),
    )
    sentences = [f"{_OPENING}{scene}.", _COMPOSITION]
    if "reference_photos" in parts and "<new/>" not in tags:
        sentences.append("It keeps the likeness of the reference photo.")
    if "series" in parts:
        sentences.append(f"It matches an earlier picture of {_shortened(_scene_of(parts['series']), 120)}.")
    named = re.search(r"<style>(.*)</style>", tags)
    style = named[1] if named else parts.get("current_style", "")
    if style != NO_STYLE and (manner := talking.styles_in(parts).get(style, style)):
        sentences.append(_shortened(manner.split(". ")[0].rstrip("."), 200) + ".")
    return tags + " ".join(sentences)


def _retouch(parts: Parts) -> str:
    return (
        _CHANGE + _joined(_change_in(parts.get("previous_instruction", "")), parts.get("new_request", "")) + _THE_REST
    )


def _retouch_or_talk(parts: Parts) -> str:
    remarks = {} if "wanted" in parts else _remarks_on(parts.get("new_request", ""), parts)
    if remarks.keys() == {"say"}:
        return f"<say>{remarks['say']}</say>"
    return "<elsewhere/>" if remarks else _retouch(parts)


def _remarks_on(words: str, parts: Parts) -> Json:
    return talking.remarks_on(words, in_chinese=_wants_chinese(parts))


def _change_in(instruction: str) -> str:
    return instruction.removeprefix(_CHANGE).removesuffix(_THE_REST)


def _rewrite(parts: Parts) -> str:
    without_exchanges = re.sub(r"(?s)\(This came after an exchange.*?\)(?=\n|\Z)", "", parts.get("requests", ""))
    requests = re.split(r"(?m)^\d+\. ", without_exchanges)
    return _joined(parts.get("intent", ""), *requests)


def _translate(parts: Parts) -> str:
    if _wants_chinese(parts):
        return f"{TRANSLATION_MARK}画面：{_scene_of(parts['prompt'])}。主体偏于一侧，四周留白，光线柔和，远景渐淡。"
    return f"[Stand-in for {parts['language']}] {_scene_of(parts['prompt'])}"


def _suggest_ideas(parts: Parts) -> Json:
    if _wants_chinese(parts):
        return {"question": "画的是什么时节？", "answers": ["春日细雨", "秋夜月下", "冬日初雪"]}
    return {"question": "What season is it?", "answers": ["in spring rain", "under an autumn moon", "in first snow"]}


def _suggest_covers(parts: Parts) -> Json:
    wish = parts.get("wishes", "").rpartition(". ")[2]
    if (remarks := _remarks_on(wish, parts)) and "earlier_concepts" in parts:
        return remarks
    topic = " ".join((wish or parts["article"]).split())[:40]
    if _wants_chinese(parts):
        why = f"呼应“{topic}”。"
        scenes = {"渡口": "一叶小舟横渡宽阔的江面", "山径": "行人沿石阶走入云中", "新竹": "老竹旁一根新笋破土而出"}
    else:
        why = f"It answers “{topic}”."
        scenes = {
            "The crossing": "A small boat crosses a wide river",
            "The climb": "A traveller climbs stone steps into cloud",
            "New growth": "A shoot breaks the ground beside old bamboo",
        }
    look: Json = {name: remarks[name] for name in ("ratio", "style") if name in remarks}
    return {"concepts": [{"title": title, "scene": scene, "why": why} for title, scene in scenes.items()], **look}


def _plan(parts: Parts) -> Json:
    """A page for each paragraph of a text, or else as many pages of one story as are asked for."""
    wish, text, in_chinese = parts.get("new_request", ""), parts["text"], _wants_chinese(parts)
    if "plan" in parts and re.search("book about|绘本", wish):
        return {"elsewhere": True}
    if "plan" in parts and (remarks := mending.revision(wish, parts["plan"], _OPENING) or _remarks_on(wish, parts)):
        return remarks
    manner = parts.get("style", "").split(". ")[0].rstrip(".")
    if "plan" in parts and not _COUNT.search(wish):
        present = json.loads(parts["plan"])
        for page in present["pages"]:
            page["prompt"] = f"{_OPENING}{_joined(_scene_of(page['prompt']), wish)}. {_COMPOSITION} {manner}."
        return dict(present)
    paragraphs = [" ".join(each.split()) for each in text.split("\n") if each.strip()]
    title, body = (paragraphs[0], paragraphs[1:]) if len(paragraphs) > 3 else (paragraphs[0], paragraphs)
    said = " ".join([text, parts.get("earlier_wishes", ""), wish])
    asked = _COUNT.findall(said)
    count = min(MOST_PAGES, max(2, _NUMBERS.get(asked[-1]) or int(asked[-1]))) if asked else 3
    pages = []
    for number in range(count):
        source = body[number * len(body) // count]
        about = source[:60] if len(body) > 1 else f"{source[:60]} ({number + 1}/{count})"
        caption = f"【示意】{about}" if in_chinese else f"A stand-in's caption for “{about}”"
        prompt = f"{_OPENING}{_joined(about, wish)}. {_COMPOSITION} {manner}."
        pages.append({"caption": caption, "prompt": prompt, "after": source[:30] if len(body) > 1 else ""})
    return {"title": talking.clipped(title.lstrip("# "), 60) or "Untitled", "pages": pages}


def _check(parts: Parts) -> Json:
    """Nothing looks, but the stand-in painter cannot count either."""
    latest = re.split(r"(?m)^\d+\. ", parts.get("requests", ""))[-1]
    if not (counted := re.search(r"(?i)\bthree (\w+)|三[只个棵座条](\w)", latest)) or re.search("mistake|画错", latest):
        return {"missed": []}
    thing = counted[1] or counted[2]
    return {
        "missed": [
            f"{thing}的数目是二，不是三（示意）"
            if _wants_chinese(parts)
            else f"two {thing}, not three (a stand-in's guess)"
        ]
    }


def _take_notes(parts: Parts) -> Json:
    """Lines such as "variables: a, b" fill the parts that they name; any other answer fills the first one asked."""
    notes: Json = json.loads(parts["notes"])
    said = parts.get("answer", "")
    labelled = re.findall(rf"(?im)^({'|'.join(notes)}): *(.+)", said)
    for part, words in labelled or [(parts.get("asked", "goal").split(", ")[0], said)]:
        notes[part.lower()] = words if part.lower() == "goal" else _listed(words)
    return notes


def _write_template(parts: Parts) -> Json:
    notes = json.loads(parts["notes"])
    lines = [notes["goal"], *(f"{name}: {{{name}}}" for name in notes["variables"] or [])]
    lines += [*(notes["constraints"] or []), *(notes["requirements"] or [])]
    name = "-".join(re.findall(r"\w+", notes["goal"].lower())[:3])[:30]
    return {"name": name or "template", "template": "\n".join(lines)}


_PLAYERS: dict[Role, Callable[[Parts], str | Json]] = {
    "writer": _write,
    "retoucher": _retouch_or_talk,
    "rewriter": _rewrite,
    "translator": _translate,
    "ideas": _suggest_ideas,
    "cover": _suggest_covers,
    "interviewer": _take_notes,
    "templater": _write_template,
    "checker": _check,
    "planner": _plan,
}


def _scene_of(prompt: str) -> str:
    return prompt.removeprefix(_OPENING).partition(f". {_COMPOSITION}")[0]


def _joined(*wishes: str) -> str:
    tidied = (" ".join(wish.split()).rstrip(".。") for wish in wishes)
    return _shortened("; ".join(filter(None, tidied)), 500)


def _shortened(text: str, length: int) -> str:
    """Keeps both ends: how a history began, and what was asked last."""
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-(length // 2) :]}"


def _listed(words: str) -> list[str]:
    items = (item.strip() for item in re.split(r"[,;，；、\n]| and ", words))
    return [item for item in items if item and item.lower() not in _NO_MORE]


def _wants_chinese(parts: Parts) -> bool:
    return bool(re.search(r"chinese|中文|^zh", parts.get("language", ""), re.IGNORECASE))
