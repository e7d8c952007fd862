"""The stand-in writer's tags. It knows a few phrases for each, in English and in Chinese."""

import re

Parts = dict[str, str]

ARTICLE_BYTES = 600
_SHAPES = {"9:16": "vertical|lock screen|竖", "1:1": "square|avatar|方形|头像", "2.35:1": "banner|横幅"}
_SHAPES |= {"1:3": "hanging scroll|立轴", "3:1": "handscroll|手卷"}
_STYLE_NAMES = {"ukiyo-e": "woodblock|浮世绘", "gongbi": "工笔", "watercolour": "watercolor|水彩", "pixel art": "像素"}
_A_NEW_SCROLL = r"\w, as a hanging scroll|^(?!改|换|做|画成)\w+，?立轴"
_GOING_BACK = r"the first one|go back|better before|^undo|to version \d|第一[版张]|上一[版张]|撤销|復原"


def tags_for(parts: Parts, *, in_chinese: bool) -> tuple[str, bool]:
    """The tags, and whether a prompt is to follow them."""
    request, has_draft = parts.get("new_request", ""), "previous_prompt" in parts
    last_exchange = parts.get("exchanges", "").rpartition("They said: ")[2]
    if re.search("try that|试试", request):
        request = re.sub(r"(?i)what is|是什么|什么是", " as ", last_exchange.partition("\n")[0])

    def says(phrases: str) -> bool:
        return bool(re.search(phrases, request, re.IGNORECASE))

    def say(english: str, chinese: str) -> str:
        return f"<say>{chinese if in_chinese else english}</say>"

    if "wanted" not in parts:
        if len(request.encode()) > ARTICLE_BYTES and len(re.findall(r"\. |。", request)) > 5:
            return say("That reads like an article.", "这像是一篇文章。") + "<offer>cover</offer>", False
        if says(r"^(yes|ok|好)|cover|封面") and re.search("cover|article|封面|文章", last_exchange):
            return say("Press Cover.", "请点“做封面”。") + "<offer>cover</offer>", False
        if says("book about|绘本") or (says(r"\bpictures|pages|[页张]") and "llustrat" in last_exchange):
            return say("Press Illustrate.", "请点“全文配图”。") + "<offer>illustrate</offer>", False
        if says(r"\bthank|谢谢"):
            return say("You are welcome.", "不客气。"), False
        if says(r"^(hi|hello|你好)\W*$"):
            return say("Hello. What shall I draw?", "你好，想画什么？"), False
        if says(r"paint it\W*$|画吧"):
            return say("Press Approve on the card.", "请点卡片上的“确认作画”。"), False
        if says(r"^(what|why|how)\b|是什么|什么是|为什么|怎么"):
            return say(
                "I am only a stand-in. A real model would answer that.", "我只是替身，真正的模型会回答这个问题。"
            ), False
        if has_draft and says("a few versions|sketch|草图|几个版本"):
            return say("You can pick among four.", "可以从四张里挑。") + "<offer>sketches</offer>", False
        if has_draft and says("options|建议"):
            return say("Let me suggest something.", "我来出点主意。") + "<offer>ideas</offer>", False
    lettering = _lettering_in(request, parts)
    if says(_A_NEW_SCROLL):
        return say(
            "Here is your scroll.", "这是你的立轴。"
        ) + "<new/>" * has_draft + "<ratio>1:3</ratio>" + lettering, True
    if lettering:
        return say("Here are the words.", "字加上了。") + lettering, not has_draft
    if has_draft and says(_GOING_BACK):
        tag = f"<back>{number}</back>" if (number := _version_in(request)) else "<undo/>"
        return say("Here it is as it was.", "回到之前的样子了。") + tag, "wanted" in parts
    if has_draft and says("^something else|^换一个"):
        return say("A fresh start.", "重新开始。") + "<new/>", True
    if ratio := next((ratio for ratio, phrases in _SHAPES.items() if says(phrases)), None):
        return say(
            f"It is now {ratio}.", f"改成 {ratio} 了。"
        ) + f"<ratio>{ratio}</ratio>", not has_draft or "wanted" in parts
    for style in dict.fromkeys([*styles_in(parts), *_STYLE_NAMES]):
        if says(rf"\b(as|in)( an?)? +({re.escape(style)})") or (style in _STYLE_NAMES and says(_STYLE_NAMES[style])):
            return say("Here it is in that style.", "换成这种风格了。") + f"<style>{style}</style>", True
    if waiting_edit(parts) or (parts.get("picture", "").startswith("Painted, and") and says("^make (the|his) |^把")):
        return say("I will change only that.", "只改这一处。") + "<retouch/>", True
    return say("Of course.", "当然可以。") if has_draft and says("^could|^能不能") else "", True


def remarks_on(words: str, *, in_chinese: bool) -> dict[str, object]:
    """For words that answer none of the questions about a retouch, concepts or a plan. Empty for any other."""
    if len(words) > 80:
        return {}
    if re.search(r"(?i)^(thank|never mind)|谢谢|算了", words):
        return {"say": "不客气。" if in_chinese else "You are welcome."}
    if re.search(_GOING_BACK, words, re.IGNORECASE):
        step = {"back": number} if (number := _version_in(words)) else {"undo": True}
        return {**step, "say": "回到之前的样子了。" if in_chinese else "Here it is as it was."}
    if re.search(r"(?i)^(what|how|something else)|换一个", words):
        return {"elsewhere": True}
    shapes = [ratio for ratio, phrases in _SHAPES.items() if re.search(phrases, words)]
    styles = [style for style, phrases in _STYLE_NAMES.items() if re.search(f"{style}|{phrases}", words)]
    return {"ratio": shapes[0]} if shapes else {"style": styles[0]} if styles else {}


def _lettering_in(request: str, parts: Parts) -> str:
    """The guide's phrases, and words in quotes. The only poem that it can compose is one."""
    found = {
        "title": re.search(r'(?i)(?:write|titled?|写上|标题) ?["“](.+?)["”]', request),
        "inscription": re.search(r'(?i)(?:inscribe|题(?:一句|上)?(?<!标题)) ?["“](.+?)["”]', request),
        "seal": re.search(r'(?i)(?:seal|盖个?) ?["“](.+?)["”]', request),
        "place": re.search(r'(?i)["”] at the ((?:top|bottom)?\s?(?:left|right)?)', request),
    }
    tags = {name: each[1] for name, each in found.items() if each}
    if not tags and (bare := re.fullmatch(r"(?i)write (.+?) at the (top|bottom)", request)):
        tags = {"title": bare[1], "place": bare[2]}
    if bare := re.search(r"(?i)a seal with (\w{1,4})\b", request):
        tags["seal"] = bare[1]
    if "盖个章" in request:
        tags["seal"] = "示意"
    if off := re.search("(?i)take the (poem|title|seal) off", request):
        return f"<{(name := off[1].lower().replace('poem', 'inscription'))}></{name}>"
    if re.search("(?i)put the title on|加上标题", request) and "article" in parts:
        named = re.search(r"(?m)^title *[:=](.+)", parts["article"]) or re.search(r"(\w.*)", parts["article"])
        tags["title"] = clipped(named[1].strip(" \"'").partition(". ")[0], 120) if named else ""
    if re.search("(?i)add a (short )?poem|题首诗|题一句诗", request):
        tags["inscription"] = (
            "示意小诗一首\n山远水长云闲" if "题" in request else "A stand-in wrote this,\nand knows no other."
        )
    return "".join(f"<{name}>{words}</{name}>" for name, words in tags.items())


def _version_in(words: str) -> str:
    return "1" if re.search("(?i)first|第一", words) else "".join(re.findall(r"(?i)version (\d+)", words)[:1])


def clipped(words: str, length: int) -> str:
    """At a comma or a space, if it has one."""
    start = words[:length]
    return words if len(words) <= length else start.rpartition(",")[0] or start.rpartition(" ")[0] or start


def waiting_edit(parts: Parts) -> str:
    return parts.get("picture", "").partition("awaits approval: ")[2]


def styles_in(parts: Parts) -> dict[str, str]:
    """Each style's description, by its key."""
    return dict(re.findall(r"(?m)^([\w -]+) \(.*?\): (.*)", parts.get("styles", "")))
