"""The terminal's words for why something was refused or failed."""

from bot import advice
from bot.image_settings import ImageSettings
from bot.settings import StudioSettings
from prompts.structures import CAPTION_LENGTH, FEWEST_PAGES, MOST_PAGES
from providers import child
from providers.articles import ARTICLE_BYTES
from providers.faults import Fault
from providers.pictures import MOST_PIXELS
from storage.renders import Render, RenderState
from storage.store import Store
from storage.usage import Spent
from studio.attachments import FILE_BYTES
from studio.following import Wording
from studio.painting import fault_of
from studio.refusals import Reason, Refused

TROUBLES = (Fault, Refused, Spent)
WORDING = Wording(
    nothing_changed="Nothing changed.",
    partly_followed="I could not do all of that.",
    no_such_version="There is no such earlier version.",
    no_such_shape="The ratios are: {ratios}",
    most_pages=f"A set has {FEWEST_PAGES} to {MOST_PAGES} pictures.",
    no_room_for="The image model has no room for a photo of {names}.",
    cannot_retouch="This image model cannot retouch, so this paints the picture afresh.",
    no_such_page="Only a page of a set has a caption.",
    caption_too_long=f"A caption has at most {CAPTION_LENGTH} characters.",
    earlier_concepts="The earlier concepts can still be picked.",
    buttons={"Approve": "y"},
)
_REASONS = {
    Reason.DISK_FULL: "the disk of the terminal's store has no room for a picture",
    Reason.TEXT_TOO_LONG: "the words are over the limit of {count:,} characters",
    Reason.TAKES_NO_PHOTOS: "this image model cannot work from a photo",
    Reason.TOO_MANY_PHOTOS: "this image model takes at most {count}",
    Reason.PHOTO_TOO_LARGE: f"it is over the limit of {FILE_BYTES >> 20} MB or {MOST_PIXELS // 10**6} megapixels",
    Reason.TOO_SLOW_TO_READ: f"it took over the limit of {child.SECONDS} seconds to read",
    Reason.TOO_COMPLEX_TO_READ: f"it took over the limit of {child.MEMORY_BYTES >> 20} MB of memory to read",
    Reason.TITLE_TOO_LONG: "the title is over the limit of {count} characters",
    Reason.INSCRIPTION_TOO_LONG: "the inscription is over the limit of {count} characters",
    Reason.SEAL_TOO_LONG: "the seal is over the limit of {count} characters",
    Reason.LETTERS_LACKING: "no font has these letters, which FONTS_DIR can add: {letters}",
    Reason.NO_SUCH_PLACE: "words can go at the top, the bottom, the left, the right, the centre, or in a corner",
    Reason.NOT_A_PICTURE: "it is not a whole PNG, JPEG or WebP picture",
    Reason.REFERENCE_NOT_KEPT: "a reference is no longer kept, because of KEEP_ORIGINALS_DAYS",
    Reason.SET_NOT_KEPT: "the pictures are no longer kept, because of KEEP_ORIGINALS_DAYS",
    Reason.TEXT_FILE_TOO_LARGE: f"it is over the limit of {ARTICLE_BYTES >> 20} MB for a text",
    Reason.DOCUMENT_TOO_LARGE: f"it is over the limit of {FILE_BYTES >> 20} MB, or too large once it is unpacked",
    Reason.NOT_TEXT: "it is not text that can be read. Save it as UTF-8",
    Reason.EMPTY_FILE: "it is empty",
    Reason.LOCKED: "it needs a password",
    Reason.DAMAGED: "it is damaged, or is not what its name says",
    Reason.SCANNED: "it has no text in it, and a scan cannot be read",
    Reason.MODEL_REMOVED: "its image model is no longer in IMAGE_MODELS. Name another with --model",
    Reason.PAGES_ON_THEIR_WAY: "another run is still settling its pictures. Run this again in a moment",
    Reason.TOO_LARGE_TO_LETTER: "the picture is too large to set words on",
    Reason.NOTHING_TO_LETTER: "only a cover can be lettered",
}


def why_it_is_refused(refused: Refused) -> str:
    """As part of a sentence."""
    words = _REASONS.get(refused.reason) or refused.reason.name.lower().replace("_", " ")
    return words.format(letters=refused.letters, **refused.figures)


def in_words(trouble: Fault | Refused | Spent, settings: StudioSettings) -> str:
    match trouble:
        case Fault():
            return advice.on_a_fault(settings, trouble)
        case Spent():
            return f"DAILY_BUDGET: too little of ${settings.daily_budget:g} is left until midnight UTC."
        case Refused():
            words = why_it_is_refused(trouble)
            return f"{words[0].upper()}{words[1:]}."


async def why_no_picture_came(store: Store, render: Render, model: ImageSettings) -> str:
    cost = "It cost nothing." if render.state == RenderState.FAILED else "It may have been billed."
    if render.outcome.billed:
        cost = f"The host billed that: {advice.cost_in_words(await store.charges.for_render(render.id))}."
    return f"{advice.on_a_fault(model, fault_of(render))} {cost}"
