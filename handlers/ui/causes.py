"""The words for why something failed or was refused."""

from collections.abc import Container, Sequence
from datetime import UTC, datetime

from handlers.ui.catalogue import N_, _, ngettext
from handlers.ui.text import italic, lines, megabytes
from providers import child
from providers.articles import ARTICLE_BYTES
from providers.chat import REPLY_LENGTH
from providers.documents import UNPACKED_BYTES
from providers.faults import Cause, Fault, Service, for_anyone
from providers.image_replies import PICTURE_BYTES
from providers.pictures import MOST_PIXELS
from storage.ledger import EXCUSED_REFUSALS
from storage.renders import FRUITLESS, Billed, Render, RenderState
from storage.usage import Spent
from studio.attachments import FILE_BYTES, VOICE_SECONDS
from studio.painting import fault_of
from studio.refusals import Reason, Refused

_SERVICES = {
    Service.CHAT: N_("The chat model"),
    Service.IMAGE: N_("The image model"),
    Service.SPEECH: N_("The speech model"),
}
_CAUSES = {
    Cause.BAD_KEY: N_("{model} did not accept this bot's API key. The bot's admin has to mend that."),
    Cause.NO_BALANCE: N_("{model} has no balance left on this bot's account. The bot's admin has to top it up."),
    Cause.FORBIDDEN: N_("{model} is not open to this bot's account, which may need to be verified."),
    Cause.NO_SUCH_MODEL: N_(
        "{model} that this bot is set to use is retired or unknown. The bot's admin must change it."
    ),
    Cause.DATA_POLICY: N_(
        "{model} is ruled out by the data policy of this bot's account. "
        "The bot's admin must choose another model, or change the privacy settings at the host."
    ),
    Cause.MODERATION: N_("{model} refused this under its content safety rules. Other words may pass."),
    Cause.DECLINED: N_("{model} declined to paint this. Other words may pass."),
    Cause.REJECTED: N_("{model} rejected the request."),
    Cause.NO_ROUTE: N_("{model} is not at the address that this bot is set to use. The bot's admin has to mend that."),
    Cause.NO_EDITS: N_("{model} cannot retouch, or work from these photos."),
    Cause.RATE_LIMIT: N_("{model} is busy and has hit its rate limit. Try again later."),
    Cause.UNREACHABLE: N_("{model} could not be reached."),
    Cause.TIMEOUT: N_("{model} took too long and timed out."),
    Cause.SERVER_ERROR: N_("{model} had a server error or is overloaded."),
    Cause.CUT_OFF: N_("{model} was cut off before it finished."),
    Cause.EMPTY: N_("{model} sent an empty reply."),
    Cause.MALFORMED: N_("{model} replied in a form that I cannot use."),
    Cause.TOO_LARGE: N_("{model} sent a picture over the limit of {size} or {millions} megapixels."),
    Cause.TOO_LONG: N_("{model} was cut off at the limit of {length} characters in a reply."),
    Cause.DOWNLOAD_FAILED: N_("{model} gave a link to the picture, but the download failed."),
    Cause.INTERRUPTED: N_("{model} was at work when the bot was interrupted."),
    Cause.WORKFLOW: N_("{model} could not run its workflow. The bot's admin has been told."),
    Cause.FORGOTTEN: N_("{model} dropped this picture, or was restarted before it finished."),
    Cause.MODEL_REMOVED: N_("The image model that was to paint this has been removed. Choose another on its card."),
    Cause.OWN_MISTAKE: N_("Something went wrong on my side."),
    Cause.OVER_BUDGET: N_("This bot has too little left of today's budget, so what was waiting was withdrawn."),
    Cause.RESTORED: N_(
        "The bot was restored from a backup that was made before this was finished. "
        "If a picture came after that, save it from this chat, since I no longer have it."
    ),
}
_LIMITS = {
    "member": N_("You have reached this group's daily limit of pictures for a member ({limit})."),
    "person": N_("You have reached your daily limit of pictures ({limit})."),
    "chat": N_("This chat has reached its daily limit of pictures ({limit})."),
    "total": N_("This bot has reached its daily limit of pictures for everyone ({limit})."),
    "requests": N_("You have reached your daily limit of requests ({limit})."),
    "all_requests": N_("This bot has reached its daily limit of requests for everyone ({limit})."),
    "budget": N_("This bot has too little left of today's budget."),
}
_REASONS = {
    Reason.GONE: N_("That is no longer available here. Start afresh with /draw."),
    Reason.NO_WORDS: N_("There are no words in that to paint from."),
    Reason.DISK_FULL: N_(
        "⚠️ My disk has no room for a picture, so nothing was bought or kept. The bot's admin has been told."
    ),
    Reason.MODEL_REMOVED: N_("That image model has been removed, so nothing was bought. Choose another on its card."),
    Reason.CANNOT_EDIT: N_(
        "This bot's image model cannot retouch a picture. Refine paints it afresh with your change."
    ),
    Reason.TAKES_NO_PHOTOS: N_(
        "This bot's image model cannot work from a photo. Please describe the picture in words."
    ),
    Reason.NO_LARGER_SIZE: N_("This bot's image model has no larger size. File sends the original."),
    Reason.PICTURE_NOT_KEPT: N_("The original of this picture is no longer kept."),
    Reason.REFERENCE_NOT_KEPT: N_(
        "The picture that this draft works from is no longer kept. Send it again as a photo."
    ),
    Reason.SET_NOT_KEPT: N_("The originals of these pictures are no longer kept."),
    Reason.TOO_LARGE_TO_CROP: N_("That picture is too large for me to crop. File sends the original."),
    Reason.TOO_BUSY_FOR_A_BOOK: N_("I am too busy to make the book just now. Press PDF again in a minute."),
    Reason.TITLE_TOO_LONG: N_("That is over the limit of {count} characters for a title."),
    Reason.INSCRIPTION_TOO_LONG: N_("That is over the limit of {count} characters for an inscription."),
    Reason.SEAL_TOO_LONG: N_("That is over the limit of {count} characters for a seal."),
    Reason.LETTERS_LACKING: N_("No font here has these letters, so I cannot set those words: {letters}"),
    Reason.NO_SUCH_PLACE: N_("Words can go at the top, the bottom, the left, the right, the centre, or in a corner."),
    Reason.NOTHING_TO_LETTER: N_("Reply to a picture with /text and your words."),
    Reason.TOO_LARGE_TO_LETTER: N_("That picture is too large for me to set words on. /text off gives it clean."),
    Reason.ALREADY_APPROVED: N_("That was already approved, and is bought only once."),
    Reason.ALREADY_SKETCHED: N_("This card has had its sketches. For four more, press Again under the sheet."),
    Reason.ALREADY_TAKEN: N_("That one is already taken. /gallery has it."),
    Reason.ON_ITS_WAY: N_("The last one is already on its way."),
    Reason.PAGES_ON_THEIR_WAY: N_("Those pictures are already on their way."),
    Reason.EVERY_PAGE_PAINTED: N_("Every page is painted. Redo changes one."),
    Reason.PAGE_REFUSED: N_("The image model refused those words, so press Reword on the set's closing message."),
    Reason.MORE_PAGES_TO_PAINT: N_("This plan now needs {count} pictures, so none was bought. Look at its card again."),
    Reason.NOTHING_TO_CROP: N_("Its pages are in that shape already."),
    Reason.SET_OVER_THE_QUOTA: N_(
        "This set needs {count} pictures, which is over the daily limit, so none was bought. {pictures_left}."
    ),
    Reason.NOTHING_TO_SKETCH: N_("This changes a picture that is already painted, so there is nothing to sketch."),
    Reason.SKETCHES_COUNT_AS_MORE: N_(
        "Sketches now use {count} of your pictures, so nothing was bought. A new card's button will say so."
    ),
    Reason.TEXT_TOO_LONG: N_("That is over the limit of {count} characters. Please send a shorter text."),
    Reason.TEXT_FILE_TOO_LARGE: N_("That is over the limit of {size} for a text file or a page."),
    Reason.DOCUMENT_TOO_LARGE: N_(
        "That is over the limit of {size} for a .docx or .pdf, or of {unpacked} once it is unpacked."
    ),
    Reason.PHOTO_TOO_LARGE: N_("That photo is over the limit of {size} or {millions} megapixels."),
    Reason.VOICE_TOO_LARGE: N_("That voice note is over the limit of {minutes} minutes or {size}."),
    Reason.VOICE_IS_OFF: N_("Voice notes are turned off on this bot. Please type instead."),
    Reason.TOO_SLOW_TO_READ: N_("That took over the limit of {seconds} seconds to read."),
    Reason.TOO_COMPLEX_TO_READ: N_("That took over the limit of {size} of memory to read."),
    Reason.NOT_A_PICTURE: N_("I cannot read that picture. Send it as a photo, or as a PNG, JPEG or WebP file."),
    Reason.NOT_TEXT: N_("That file is not text that I can read. Save it as UTF-8, or paste the text."),
    Reason.LOCKED: N_("That file needs a password. Send a copy without one, or paste the text."),
    Reason.DAMAGED: N_("That file is damaged, or is not what its name says. Please paste the text."),
    Reason.SCANNED: N_("That file has no text in it, and I cannot read a scan. Please paste the text."),
    Reason.EMPTY_FILE: N_("That file is empty."),
    Reason.UNREADABLE_LINK: N_("I could not read that link."),
    Reason.NO_ARTICLE: N_("Send me the article: paste it, forward it, or send a link or a document."),
}
_SIZES = {Reason.TEXT_FILE_TOO_LARGE: ARTICLE_BYTES, Reason.TOO_COMPLEX_TO_READ: child.MEMORY_BYTES}


def why_it_is_refused(refused: Refused) -> str:
    count = refused.figures.get("count", 0)
    if refused.reason == Reason.TOO_MANY_PHOTOS:
        return ngettext(
            "That is over the limit of {count} reference photo for one picture.",
            "That is over the limit of {count} reference photos for one picture.",
            count,
        ).format(count=count)
    return _(_REASONS[refused.reason]).format(
        count=f"{count:,}",
        letters=refused.letters,
        pictures_left=pictures_left(refused.figures.get("left", 0)),
        size=megabytes(_SIZES.get(refused.reason, FILE_BYTES)),
        unpacked=megabytes(UNPACKED_BYTES),
        millions=MOST_PIXELS // 10**6,
        minutes=VOICE_SECONDS // 60,
        seconds=child.SECONDS,
    )


def why_it_failed(fault: Fault, *, is_for_an_admin: bool = False) -> str:
    """Only an admin's private chat gets all of the host's words."""
    service, cause = fault.service, fault.cause
    shown = fault.detail if is_for_an_admin else for_anyone(cause, fault.detail)
    limits = {"size": megabytes(PICTURE_BYTES), "millions": MOST_PIXELS // 10**6, "length": f"{REPLY_LENGTH:,}"}
    return lines("⚠️ " + _(_CAUSES[cause]).format(model=_(_SERVICES[service]), **limits), shown and italic(shown))


def why_some_failed(renders: Sequence[Render], admin_ids: Container[int]) -> str:
    """Empty if none did. One that may have been billed speaks for them all."""
    if not (failed := [render for render in renders if render.state in FRUITLESS]):
        return ""
    worst = max(failed, key=lambda each: (each.state == RenderState.UNKNOWN, bool(each.outcome.billed)))
    if worst.state == RenderState.UNKNOWN:
        cost = _("It may have been billed.")
    elif worst.outcome.cause == Cause.RESTORED:  # what became of it after the backup is not known
        cost = ""
    elif any(each.outcome.billed == Billed.COUNTED for each in failed):
        cost = _("The host bills a refusal, and after {count} in a day, each uses one of your pictures.")
    elif worst.outcome.billed:
        cost = _("The host bills a refusal, but your first {count} in a day use none of your pictures.")
    else:
        cost = _("It cost nothing, and does not count against your pictures.")
    cause = why_it_failed(fault_of(worst), is_for_an_admin=worst.chat_id in admin_ids)
    is_over_budget = any(each.outcome.cause == Cause.OVER_BUDGET for each in failed)
    return lines(cause, cost.format(count=EXCUSED_REFUSALS), when_the_day_ends() if is_over_budget else None)


def why_it_is_spent(spent: Spent) -> str:
    return f"{_(_LIMITS[spent.scope]).format(limit=spent.limit)} {when_the_day_ends()}"


def pictures_left(count: int) -> str:
    return ngettext("{count} picture left today", "{count} pictures left today", count).format(count=count)


def whose_count(name: str | None, left: str) -> str:
    return _("{name}: {pictures_left}").format(name=name, pictures_left=left) if name else left


def when_the_day_ends() -> str:
    now = datetime.now(UTC)
    hours, minutes = divmod(24 * 60 - now.hour * 60 - now.minute, 60)
    return _("The count starts again at 00:00 UTC, in {hours} h {minutes} min.").format(hours=hours, minutes=minutes)
