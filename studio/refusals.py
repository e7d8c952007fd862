"""Why the studio turns something down. Each caller puts that in its own words."""

from enum import Enum, auto


class Reason(Enum):
    GONE = auto()
    NO_WORDS = auto()
    DISK_FULL = auto()
    # The image model.
    MODEL_REMOVED = auto()
    CANNOT_EDIT = auto()
    TAKES_NO_PHOTOS = auto()
    TOO_MANY_PHOTOS = auto()  # count
    NO_LARGER_SIZE = auto()
    # Originals.
    PICTURE_NOT_KEPT = auto()
    REFERENCE_NOT_KEPT = auto()
    SET_NOT_KEPT = auto()
    TOO_LARGE_TO_CROP = auto()
    NOTHING_TO_CROP = auto()
    TOO_BUSY_FOR_A_BOOK = auto()
    # Lettering.
    TITLE_TOO_LONG = auto()  # count
    INSCRIPTION_TOO_LONG = auto()  # count
    SEAL_TOO_LONG = auto()  # count
    LETTERS_LACKING = auto()  # letters
    NO_SUCH_PLACE = auto()
    NOTHING_TO_LETTER = auto()
    TOO_LARGE_TO_LETTER = auto()
    # Buying.
    ALREADY_APPROVED = auto()
    ALREADY_SKETCHED = auto()
    ALREADY_TAKEN = auto()
    ON_ITS_WAY = auto()
    PAGES_ON_THEIR_WAY = auto()
    EVERY_PAGE_PAINTED = auto()
    PAGE_REFUSED = auto()
    MORE_PAGES_TO_PAINT = auto()  # count
    SET_OVER_THE_QUOTA = auto()  # count, left
    NOTHING_TO_SKETCH = auto()
    SKETCHES_COUNT_AS_MORE = auto()  # count
    # What people send.
    TEXT_TOO_LONG = auto()  # count
    TEXT_FILE_TOO_LARGE = auto()
    DOCUMENT_TOO_LARGE = auto()
    PHOTO_TOO_LARGE = auto()
    VOICE_TOO_LARGE = auto()
    VOICE_IS_OFF = auto()
    TOO_SLOW_TO_READ = auto()
    TOO_COMPLEX_TO_READ = auto()
    NOT_A_PICTURE = auto()
    NOT_TEXT = auto()
    LOCKED = auto()
    DAMAGED = auto()
    SCANNED = auto()
    EMPTY_FILE = auto()
    UNREADABLE_LINK = auto()
    NO_ARTICLE = auto()


class Refused(Exception):
    """`figures` are those that are named beside its reason."""

    def __init__(self, reason: Reason, *, letters: str = "", **figures: int) -> None:
        super().__init__(reason.name)
        self.reason, self.letters, self.figures = reason, letters, figures
