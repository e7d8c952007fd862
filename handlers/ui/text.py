"""Message text. A plain `str` is always escaped on its way out; only `Markup` is taken as HTML."""

from markupsafe import Markup

MESSAGE_LENGTH = 4096
CAPTION_LENGTH = 1024
TOAST_LENGTH = 200
SAY_LENGTH = 400  # of a remark by the model


def bold(text: str) -> Markup:
    return Markup("<b>{}</b>").format(text)


def italic(text: str) -> Markup:
    return Markup("<i>{}</i>").format(text)


def copyable(text: str) -> Markup:
    return Markup("<pre>{}</pre>").format(text)


def folded(text: str) -> Markup:
    return Markup("<blockquote expandable>{}</blockquote>").format(text)


def command(text: str) -> Markup:
    """Copies on tap. As a link, a command would be sent at once, without its arguments."""
    return Markup("<code>{}</code>").format(text)


def mention(person_id: int, name: str) -> Markup:
    return Markup('<a href="tg://user?id={}">{}</a>').format(person_id, name)


def lines(*parts: str | None) -> Markup:
    return Markup("\n").join(filter(None, parts))


def paragraphs(*parts: str | None) -> Markup:
    return Markup("\n\n").join(filter(None, parts))


def megabytes(size: int) -> str:
    return f"{size / 2**20:g} MB"


def dollars(amount: float) -> str:
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def split(text: str, length: int = MESSAGE_LENGTH) -> list[str]:
    """Cuts plain text into pieces that fit, at a line or word break if one is near. None is blank."""
    pieces = []
    while text:
        cut = length
        if len(text) > length:
            breaks = (text.rfind(mark, length // 2, length) + 1 for mark in ("\n", "。", " "))
            cut = next(filter(None, breaks), length)
        pieces.append(text[:cut])
        text = text[cut:]
    return [piece for piece in pieces if piece.strip()]
