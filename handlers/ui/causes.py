"""The words for why something failed or was refused."""

from datetime import UTC, datetime

from handlers.ui.catalogue import N_, _
from handlers.ui.text import italic, lines, megabytes
from providers.chat import REPLY_LENGTH
from providers.faults import Cause, Service
from providers.image_replies import PICTURE_BYTES
from providers.pictures import MOST_PIXELS
from storage.usage import Spent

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
    Cause.MODERATION: N_("{model} refused this under its content safety rules. Other words may pass."),
    Cause.REJECTED: N_("{model} rejected the request."),
    Cause.NO_ROUTE: N_("{model} is not at the address that this bot is set to use. The bot's admin has to mend that."),
    Cause.NO_EDITS: N_("{model} cannot retouch, or work from these photos."),
    Cause.RATE_LIMIT: N_("{model} is busy and has hit its rate limit. Give it a minute."),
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
    Cause.OWN_MISTAKE: N_("Something went wrong on my side."),
}
_LIMITS = {
    "person": N_("You have reached your daily limit of pictures ({limit})."),
    "chat": N_("This chat has reached its daily limit of pictures ({limit})."),
    "total": N_("This bot has reached its daily limit of pictures for everyone ({limit})."),
    "requests": N_("You have reached your daily limit of requests ({limit})."),
    "budget": N_("This bot has too little left of today's budget."),
}


def why_it_failed(service: Service, cause: Cause, detail: str | None = None, *, is_a_guess: bool = False) -> str:
    # What a provider says about the account is for the log, not for whoever happens to be in the chat.
    is_a_guess = is_a_guess and cause != Cause.BAD_KEY
    shown = detail if is_a_guess or cause in (Cause.REJECTED, Cause.MODERATION, Cause.SERVER_ERROR) else None
    limits = {"size": megabytes(PICTURE_BYTES), "millions": MOST_PIXELS // 10**6, "length": f"{REPLY_LENGTH:,}"}
    return lines("⚠️ " + _(_CAUSES[cause]).format(model=_(_SERVICES[service]), **limits), shown and italic(shown))


def why_it_is_refused(spent: Spent) -> str:
    return f"{_(_LIMITS[spent.scope]).format(limit=spent.limit)} {when_the_day_ends()}"


def when_the_day_ends() -> str:
    now = datetime.now(UTC)
    hours, minutes = divmod(24 * 60 - now.hour * 60 - now.minute, 60)
    return _("The count starts again at 00:00 UTC, in {hours} h {minutes} min.").format(hours=hours, minutes=minutes)
