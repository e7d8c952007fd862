"""Brings the catalogues in step with the source: `python -m tools.catalogues [NEW_LANGUAGE…]`."""

import sys
from pathlib import Path

from babel.messages import Catalog, pofile
from babel.messages.extract import extract_from_dir

from handlers.ui.catalogue import CATALOGUES, LOCALES
from prompts.styles import Styles

TYPED = "Words that people may type"  # a comment that begins so goes into the catalogues


def messages_in_source() -> Catalog:
    template = Catalog()
    for file, _line, message, comments, _context in extract_from_dir(LOCALES.parent.parent, comment_tags=[TYPED]):
        template.add(message, locations=[(file, 0)], auto_comments=comments)
    for style in Styles():
        template.add(style.name, locations=[("styles", 0)])
        template.add(style.other_names, locations=[("styles", 0)], auto_comments=[f"{TYPED} for: {style.name}"])
    return template


def read(path: Path) -> Catalog:
    with path.open("rb") as file:
        return pofile.read_po(file)


def main() -> None:
    for language in {*CATALOGUES, *sys.argv[1:]}:
        path = LOCALES / f"{language}.po"
        catalogue = read(path) if path.exists() else Catalog(language, project="Inkbot", fuzzy=False)
        catalogue.update(messages_in_source(), no_fuzzy_matching=True, update_creation_date=False)
        with path.open("wb") as file:
            pofile.write_po(file, catalogue, width=120, ignore_obsolete=True, include_lineno=False)


if __name__ == "__main__":
    main()
