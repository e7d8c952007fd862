"""The stand-in's revisions of a set, for the few phrases that it knows."""

import json
import re

from sandbox.loopback import Json


def revision(wish: str, plan: str, opening: str) -> Json:
    """Empty for other words. A new page's prompt begins with `opening`."""
    present = json.loads(plan)
    pages: list[Json] = [{"keep": each["page"]} for each in present["pages"]]
    title, numbers = present["title"], [int(each) - 1 for each in re.findall(r"\b\d+\b", wish, re.ASCII)]
    numbers = [each for each in numbers if 0 <= each < len(pages)]
    if names := re.search(r"(\w+),? not (\w+)|[是叫](\w+)，不是(\w+)", wish):
        right, wrong = filter(None, names.groups())
        title = title.replace(wrong, right)
        pages = [{"keep": each["page"], "caption": each["caption"].replace(wrong, right)} for each in present["pages"]]
    elif named := re.search(r"(?i)(?:call it|title(?: is| to)?:?|标题改[成为]) ?(.+)", wish):
        title = named[1]
    elif dedicated := re.search(r"(?i)dedicate it to (.+)", wish):
        title = f"{title.splitlines()[0]}\nFor {dedicated[1]}"
    elif (caption := caption_in(wish)) and numbers:
        pages[numbers[0]]["caption"] = caption
    elif re.search("(?i)swap|对调|交换", wish) and len(numbers) > 1:
        pages[numbers[0]], pages[numbers[1]] = pages[numbers[1]], pages[numbers[0]]
    elif re.search("(?i)drop|remove page|删", wish) and numbers:
        del pages[numbers[0]]
    if ending := re.search(r"(?i)(?:end with|add a page(?: with| of|:)?|加一页) ?(.+)", wish):
        pages.append({"caption": ending[1][:300], "prompt": f"{opening}{ending[1]}."})
    is_changed = title != present["title"] or pages != [{"keep": each["page"]} for each in present["pages"]]
    return {"title": title, "pages": pages} if is_changed else {}


def caption_in(wish: str) -> str:
    found = re.search(r"(?is)(?:should say|should read|应该写)[:： ]*(.+)", wish)
    return found[1].strip('"“”') if found else ""
