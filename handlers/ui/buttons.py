"""Buttons and their callback data. Old messages carry these codes for ever, so never change or reuse one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from telegram import InlineKeyboardButton, InlineKeyboardMarkup

from handlers.ui.catalogue import LANGUAGES, _, spoken

Button = InlineKeyboardButton
CHOICES_PER_PAGE = 8  # with Back, three rows of three


class Action(StrEnum):
    # The id is a draft's.
    APPROVE = "ok"
    REFINE = "ref"
    OTHERS = "oth"
    CUT = "cut"
    STYLES = "sts"
    STYLE = "st"
    RATIOS = "ras"
    RATIO = "ra"
    MODELS = "mods"
    MODEL = "mod"
    BACK = "back"
    IDEAS = "ids"
    UNDO = "undo"
    NEW_PICTURE = "new"
    REPAINT = "rep"
    SKETCHES = "sk"
    PROMPTS = "prs"
    REDO = "redo"
    REST = "rest"
    PDF = "pdf"
    FILES = "zip"
    CROP_SET = "scut"
    UNDO_SET = "sundo"
    PUT_BACK = "sback"
    # A render's.
    AGAIN = "again"
    RETOUCH = "ret"
    SERIES = "ser"
    FILE = "file"
    GALLERY = "gal"
    FINISH = "fin"
    TAKE = "take"
    VOTE = "vote"
    FIX = "fix"
    REWORD = "rew"
    TEXT = "txt"
    MOVE = "mov"
    UNDO_LETTERING = "lundo"
    MORE = "more"
    FRONT = "front"
    GALLERY_FRONT = "gfront"
    LARGE = "large"
    CROPS = "crops"
    CROP = "crop"
    ILLUSTRATE_COVER = "illc"
    # A turn's.
    RETRY = "retry"
    IDEA = "idea"
    CONCEPT = "con"
    COVER = "cov"
    ILLUSTRATE = "ill"
    # A template's.
    TEMPLATE = "tpl"
    USE_TEMPLATE = "use"
    DELETE_TEMPLATE = "del"
    # A character's.
    DELETE_CHARACTER = "delc"
    # The chat's own.
    CHARACTERS = "chars"
    TEMPLATES = "tpls"
    DEFAULT_STYLES = "dsts"
    DEFAULT_STYLE = "dst"
    DEFAULT_RATIO = "dra"
    DEFAULT_MODELS = "dmods"
    DEFAULT_MODEL = "dmod"
    LANGUAGE = "lang"
    EXPORT = "exp"
    FORGET = "erase"
    KEEP = "keep"
    ALLOW = "allow"
    DENY = "deny"
    UNDO_DENIAL = "undeny"
    LET_BACK = "letback"


# These draw a message again whose language the store does not know, so their data names it.
_IN_THEIR_LANGUAGE = {
    *(Action.GALLERY, Action.GALLERY_FRONT, Action.MORE, Action.CROPS, Action.CROP),
    *(Action.TEMPLATES, Action.TEMPLATE, Action.DELETE_TEMPLATE, Action.CHARACTERS, Action.DELETE_CHARACTER),
    *(Action.DEFAULT_STYLES, Action.DEFAULT_STYLE, Action.DEFAULT_RATIO, Action.DEFAULT_MODELS, Action.DEFAULT_MODEL),
    *(Action.FORGET, Action.KEEP, Action.UNDO_DENIAL, Action.LET_BACK),
}


@dataclass(frozen=True)
class Press:
    action: Action
    id: int
    choice: str = ""
    language: str | None = None

    @property
    def data(self) -> str:
        return f"{self.action}{f'.{self.language}' if self.language else ''}:{self.id}:{self.choice}"

    @property
    def number(self) -> int:
        return int(self.choice) if re.fullmatch(r"-?[0-9]{1,18}", self.choice) else 0

    @staticmethod
    def parse(data: str) -> "Press | None":
        """A client can send any data at all."""
        found = re.fullmatch(r"([a-z]+)(?:\.(\w+))?:(-?[0-9]{1,18}):(.*)", data, re.DOTALL)
        if not found or found[1] not in set(Action):
            return None
        return Press(Action(found[1]), int(found[3]), found[4], found[2] if found[2] in LANGUAGES else None)


def button(label: str, action: Action, target: int, choice: str | int = "") -> Button:
    language = spoken() if action in _IN_THEIR_LANGUAGE else None
    return Button(label, callback_data=Press(action, target, str(choice), language).data)


def keyboard(*rows: Sequence[Button]) -> InlineKeyboardMarkup:
    return InlineKeyboardMarkup([row for row in rows if row])


def grid(buttons: Sequence[Button], across: int) -> InlineKeyboardMarkup:
    return keyboard(*(buttons[start : start + across] for start in range(0, len(buttons), across)))


def two_rows(buttons: Sequence[Button]) -> InlineKeyboardMarkup:
    return grid(buttons, across=max(2, -(-len(buttons) // 2)))


def ticked(label: str, is_chosen: bool) -> str:
    return f"✓ {label}" if is_chosen else label


def page_of(
    choices: Sequence[Button], page: int, show_page: Action, target: int, size: int = CHOICES_PER_PAGE
) -> list[Button]:
    """At most `size` buttons. If the choices need more, the last leads to the next page, and round again."""
    if len(choices) <= size:
        return list(choices)
    size -= 1
    page %= -(-len(choices) // size)
    return [*choices[page * size : (page + 1) * size], button(_("More ›"), show_page, target, page + 1)]
