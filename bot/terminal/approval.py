"""The one question whose answer can buy a picture."""

import unicodedata

from bot.terminal import console
from studio.words import plain, says_quit


def ask(offer: str, hints: str = "", *, model_has_asked: bool = False) -> bool | str:
    """Whether to paint, or else the words of a wish. After a model's question, "yes" and "no" are answers to that."""
    words = console.ask(f"{offer} Type y to paint, say what to change, or press Enter to leave.{hints}")
    typed = plain(unicodedata.normalize("NFKC", words))
    if typed == "y" or (typed == "yes" and not model_has_asked):
        return True
    if not words or (typed in ("n", "no") and not model_has_asked) or says_quit(words):
        console.show("No picture was bought.")
        return False
    return words
