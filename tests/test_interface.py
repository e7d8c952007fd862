"""What releases have offered is frozen here. Add to these lists, and never change or remove an entry."""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name
from typing import get_args

from bot.settings import Settings
from handlers import routes
from handlers.context.purpose import Purpose
from handlers.ui.buttons import Action
from providers.faults import Cause
from storage import inbox
from storage.records import Aim, Attachment, Face, Subject, TurnState
from storage.renders import KINDS, Billed, Delay, RenderState

PAGE = (Path(__file__).parents[1] / "docs/interface.md").read_text("utf-8")

COMMANDS = """draw new cover exact approve cancel history gallery template templates use usage style ratio language
    export forget allow deny help start invite limit illustrate character characters text seal model"""
SETTINGS = """TELEGRAM_BOT_TOKEN TELEGRAM_API_URL TELEGRAM_PROXY CHAT_BASE_URL CHAT_API_KEY CHAT_MODEL CHAT_EXTRA_BODY
    CHAT_TIMEOUT IMAGE_BASE_URL IMAGE_API_KEY IMAGE_MODEL IMAGE_QUALITY IMAGE_SIZES IMAGE_SIZE_FIELD IMAGE_EXTRA_BODY
    IMAGE_PROMPT_PREFIX IMAGE_TIMEOUT IMAGE_CONCURRENCY SPEECH_MODEL MODEL_PROXY ADMIN_IDS ALLOWED_USERS ALLOWED_CHATS
    DAILY_PICTURES_PER_USER DAILY_PICTURES_PER_CHAT DAILY_PICTURES_TOTAL DAILY_REQUESTS_PER_USER REQUESTS_PER_MINUTE
    DYNO DATABASE_URL LOG_LEVEL SHUTDOWN_GRACE STYLES_DIR KEEP_ORIGINALS_DAYS WEBHOOK_URL WEBHOOK_SECRET
    PORT PAINTERS PROVIDER PROVIDER_URL API_KEY IMAGE_API IMAGE_EDITS PRICES DAILY_BUDGET
    SKETCH_QUALITY VISION_MODEL DAILY_REQUESTS_TOTAL METRICS_TOKEN ALLOW_UNMOUNTED_DATABASE FONTS_DIR
    IMAGE_MODELS COMFYUI_WORKFLOW COMFYUI_EDIT_WORKFLOW"""
BUTTONS = """APPROVE=ok REFINE=ref STYLES=sts STYLE=st RATIOS=ras RATIO=ra BACK=back IDEAS=ids UNDO=undo NEW_PICTURE=new
    AGAIN=again RETOUCH=ret SERIES=ser FILE=file GALLERY=gal RETRY=retry IDEA=idea CONCEPT=con TEMPLATE=tpl
    USE_TEMPLATE=use DELETE_TEMPLATE=del TEMPLATES=tpls DEFAULT_STYLES=dsts DEFAULT_STYLE=dst DEFAULT_RATIO=dra
    LANGUAGE=lang EXPORT=exp FORGET=erase KEEP=keep ALLOW=allow DENY=deny REPAINT=rep COVER=cov
    SKETCHES=sk FINISH=fin TAKE=take VOTE=vote FIX=fix MORE=more FRONT=front GALLERY_FRONT=gfront LARGE=large
    PROMPTS=prs REDO=redo REST=rest PDF=pdf FILES=zip CROPS=crops CROP=crop ILLUSTRATE=ill ILLUSTRATE_COVER=illc
    CHARACTERS=chars DELETE_CHARACTER=delc OTHERS=oth CUT=cut CROP_SET=scut UNDO_SET=sundo PUT_BACK=sback REWORD=rew
    TEXT=txt MOVE=mov UNDO_LETTERING=lundo MODELS=mods MODEL=mod DEFAULT_MODELS=dmods DEFAULT_MODEL=dmod
    UNDO_DENIAL=undeny LET_BACK=letback"""
STORED_KINDS = {
    Attachment: "photo voice file",
    Face: "draft more styles ratios models writing closing closed",
    TurnState: "open failed closed shown done cancelled",
    RenderState: "held approved sent stored delivered undeliverable failed unknown cancelled",
    Delay: "no_painter rate_limit link over",
    Billed: "excused counted",
    Cause: """bad_key no_balance forbidden no_such_model moderation rejected rate_limit unreachable timeout server_error
        cut_off empty malformed too_large too_long download_failed interrupted own_mistake no_route no_edits
        data_policy declined over_budget restored workflow forgotten model_removed""",
}
PURPOSES = {
    "illustrate": "",
    "book": "plan as_pdf",
    "character": "name picture",
    "look": "picture",
    "ideas": "",
    "cover": "follows",
    "offer": "",
    "interview": "notes language began is_over",
    "fill": "template values asked remarks",
    "export": "",
}
FOR_EXTENDING = """
    handlers.routes:COMMANDS
    handlers.routes:BUTTONS
    handlers.routes:WORKS
    handlers.routes:Command(handler, summary=, who=, takes_a_request=)
    handlers.routes:Button(handler, who=)
    handlers.context.roles:Who
    handlers.context.visit:MessageVisit
    handlers.context.visit:PressVisit
    handlers.context.visit:MessageVisit.say(self, text, keyboard=)
    handlers.context.visit:MessageVisit.draft_in_view(self)
    handlers.context.visit:PressVisit.turn(self)
    handlers.context.visit:PressVisit.chosen(self, choices)
    handlers.context.purpose:outcome_of(turn, *shapes)
    handlers.context.job:Job.complete(self, messages, on_text=)
    handlers.context.job:Job.structure(self, shape, messages, variables=)
    handlers.context.job:Job.show(self, drawing)
    storage.records:Opening(kind=, parent_id=, style=, ratio=, subject=, aside=)
    storage.records:Part(id, text=, attachment=, source=, content=)
    handlers.context.notice:Notice(text)
    handlers.context.purpose:Purpose
    handlers.context.purpose:Purpose.of(opening)
    handlers.context.purpose:Purpose.opening(self, parent_id=, *, style=, ratio=)
    handlers.context.job:Work(run, joins_after_failure=)
    handlers.context.job:Job
    handlers.context.job:Job.once(self, work, *shapes)
    handlers.conversation.turns:begin(visit, opening, part=, *, once=, on_card=)
    handlers.conversation.parts:part_of(visit, *, with_quoted=)
    handlers.ui.messenger:Content(text=, keyboard=)
    handlers.ui.buttons:Action
    handlers.ui.buttons:button(label, action, target, choice=)
    handlers.ui.buttons:keyboard(*rows)
    handlers.ui.catalogue:_(message)
    handlers.ui.catalogue:N_(message)
""".strip().splitlines()


def check(line):
    """A line is `module:name(parameters)`, where `=` marks a parameter that may be left out."""
    name, _bracket, listed = line.strip().removesuffix(")").partition("(")
    found = resolve_name(name)
    if not line.endswith(")"):
        return
    parameters = [each for each in listed.split(", ") if each and not each.startswith("**")]
    star = next((place for place, each in enumerate(parameters) if each.startswith("*")), len(parameters))
    named = [each for each in parameters if not each.startswith("*")]
    signature = inspect.signature(found)
    assert list(signature.parameters)[:star] == [each.rstrip("=") for each in parameters[:star]], line
    for given in (named, [each for each in named if not each.endswith("=")]):
        in_order = [None for each in given if each in parameters[:star]]
        signature.bind(*in_order, **{each.rstrip("="): None for each in given if each not in parameters[:star]})


def test_the_names_for_extending_take_their_arguments_and_are_those_on_the_page():
    for line in FOR_EXTENDING:
        check(line)
    rows = re.findall(r"(?m)^\| `([a-z]+\.[\w.]+)` \| (.*?) \|", PAGE)
    on_the_page = {f"{module}:{name}" for module, names in rows for name in re.findall(r"`([\w.]+)`", names)}
    assert on_the_page == {line.strip().partition("(")[0] for line in FOR_EXTENDING}


def test_commands_and_settings_stay():
    assert set(COMMANDS.split()) <= routes.COMMANDS.keys() <= set(re.findall(r"`/(\w+)`", PAGE))
    assert set(SETTINGS.split()) <= {name.upper() for name in Settings.model_fields}


def test_button_codes_stay_and_each_has_a_handler():
    assert dict(each.split("=") for each in BUTTONS.split()) == {action.name: action.value for action in Action}
    assert set(Action) == routes.BUTTONS.keys() <= set(re.findall(r"`(\w+)`", PAGE))


def test_stored_kinds_stay():
    for kinds, values in STORED_KINDS.items():
        assert set(values.split()) == set(kinds)
    assert set(KINDS) == {"picture", "page", "sketch", "finish", "large", "lettered"}
    assert {each.kind for each in get_args(Subject)} == {"prompt", "retouch", "enlargement", "plan"}
    assert {each.kind for each in get_args(Aim)} == {"go_on", "refine", "retouch", "follow", "copy", "letter"}
    assert (inbox.WAITING, inbox.FINISHED, inbox.SET_ASIDE) == ("waiting", "finished", "set_aside")
    purposes = {each.kind: each for each in Purpose.__subclasses__()}
    for kind, fields in PURPOSES.items():
        assert kind in routes.WORKS
        assert set(fields.split()) <= purposes[kind].model_fields.keys()
