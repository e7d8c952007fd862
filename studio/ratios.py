"""The shapes of a picture, and the size asked for each unless IMAGE_SIZES says otherwise."""

import re

from studio.words import with_plain_digits

DEFAULT_RATIO = "16:9"
RATIOS = {
    "16:9": "1792x1008",
    "1:1": "1024x1024",
    "3:2": "1536x1024",
    "2:3": "1024x1536",
    "9:16": "1008x1792",
    "4:3": "1536x1152",
    "3:4": "1152x1536",
    "4:5": "1024x1280",
    "1.91:1": "1680x880",
    "2.35:1": "1808x768",
    "1:3": "768x2304",
    "3:1": "2304x768",
}


def as_ratio(typed: str) -> str:
    """Spells "9 x 16" or "1,91：1" as the keys above are spelled."""
    return re.sub(r" ?[:xXх×/] ?", ":", " ".join(with_plain_digits(typed).split())).replace(",", ".")
