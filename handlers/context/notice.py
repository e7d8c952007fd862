"""The error that means "show this to the person"."""

from collections.abc import Iterator
from contextlib import contextmanager

from handlers.ui.catalogue import _
from handlers.ui.causes import why_it_is_refused
from handlers.ui.messenger import Unconfirmed, Undeliverable
from studio.refusals import Reason, Refused


class Notice(Exception):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.text = text


class Gone(Notice):
    """A button names something that was erased, or that belongs to another chat."""

    def __init__(self) -> None:
        super().__init__(why_it_is_refused(Refused(Reason.GONE)))


class AlreadyDone(Notice):
    def __init__(self) -> None:
        super().__init__(_("That is already done, or under way."))


class SecondTap(Notice):
    """It has no words, which would take the place of the first tap's toast."""

    def __init__(self) -> None:
        super().__init__("")


class CardHasChanged(Notice):
    def __init__(self) -> None:
        super().__init__(_("That card has just changed. Look at it, and try again."))


class TooFast(Notice):
    def __init__(self, limit: int) -> None:
        text = _("That is over the limit of {limit} requests a minute. Wait a minute, then send it again.")
        super().__init__(text.format(limit=limit))


@contextmanager
def refusals_as_notices() -> Iterator[None]:
    try:
        yield
    except Refused as refused:
        raise Notice(why_it_is_refused(refused)) from None


@contextmanager
def sending_a_file() -> Iterator[None]:
    try:
        yield
    except Unconfirmed:
        pass
    except Undeliverable:
        raise Notice(_("Telegram did not let me send a file here.")) from None
