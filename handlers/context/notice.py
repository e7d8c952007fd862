"""The error that means "show this to the person"."""

from handlers.ui.catalogue import _


class Notice(Exception):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.text = text


class Gone(Notice):
    """A button names something that was erased, or that belongs to another chat."""

    def __init__(self) -> None:
        super().__init__(_("That is no longer available here. Start afresh with /draw."))


class AlreadyDone(Notice):
    def __init__(self) -> None:
        super().__init__(_("That is already done, or under way."))


class TooFast(Notice):
    def __init__(self, limit: int) -> None:
        text = _("That is over the limit of {limit} requests a minute. Wait a minute, then send it again.")
        super().__init__(text.format(limit=limit))
