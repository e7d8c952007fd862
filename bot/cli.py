"""The `inkbot` command line. It imports nothing else of Inkbot until it has a command to run, so `--help` is quick."""

import argparse
import os
import stat
import sys
from pathlib import Path

from bot import __version__


def main() -> None:
    try:
        arguments = _parser().parse_args()
        from bot import commands

        commands.run(arguments)
    except (KeyboardInterrupt, EOFError):
        sys.exit("\nStopped.")


def _parser() -> argparse.ArgumentParser:
    about = "Runs Inkbot, a Telegram bot that makes illustrations. Settings come from the environment and from .env."
    parser = argparse.ArgumentParser(prog="inkbot", description=about)
    parser.add_argument("--version", action="version", version=f"inkbot {__version__}")
    commands = parser.add_subparsers(title="other commands", metavar="COMMAND", dest="command")
    _add_draw(commands.add_parser("draw", help="paint one picture from this terminal, with no Telegram"))
    _add_illustrate(commands.add_parser("illustrate", help="add pictures and covers to a blog's Markdown posts"))
    save = commands.add_parser("save", help="write a picture that draw paid for and could not save")
    save.add_argument("number", metavar="NUMBER", type=int, help="the number that draw gave")
    _add_output(save)
    _add_env_file(save)
    doctor = commands.add_parser("doctor", help="check the set-up without buying a picture")
    doctor.add_argument("--paint", action="store_true", help="then buy the cheapest picture, and save it here")
    _add_model(doctor, "with --paint, the model of IMAGE_MODELS that paints it")
    painter = commands.add_parser("painter", help="paint for a bot that has PAINTERS=remote")
    _add_model(painter, "take only this model's pictures; else those of every model that has settings here")
    backup = commands.add_parser("backup", help="save the whole store as a SQLite file, also while the bot runs")
    backup.add_argument("file", metavar="FILE", type=Path)
    copy = commands.add_parser("copy-db", help="copy the whole store into an empty database")
    copy.add_argument("url", metavar="URL")
    commands.add_parser("compact", help="shrink a SQLite file and let it shrink from now on; stop the bot first")
    return parser


def _add_draw(draw: argparse.ArgumentParser) -> None:
    draw.description = (
        "Writes a prompt from your words, lets you refine it, and paints it when you say y. Settings come from the "
        "environment and from inkbot/.env in your configuration folder, never from a .env in this folder."
    )
    draw.add_argument("words", metavar="WORDS", nargs="+", type=_text, help="the picture, in any language")
    _add_output(draw)
    _add_painting(draw)


def _add_illustrate(command: argparse.ArgumentParser) -> None:
    command.description = (
        "Plans pictures for each post, shows one price, and paints when you say y. It only ever adds lines to a post, "
        "and a later run buys only what is missing. Its settings are those of draw."
    )
    add = command.add_argument
    add("files", metavar="FILE", nargs="+", type=_any_path, help="a post; any other document gets a folder beside it")
    add("--pages", metavar="N", type=int, help="how many pictures a post gets, from 2 to 20; else three to six")
    add("--look", metavar="FILE", type=_existing_file, help="a picture whose manner they all take")
    add("--images", metavar="DIR", type=_any_path, help="where the pictures go; else images/ beside each post")
    add("--url-prefix", metavar="URL", type=_text, default="", help="the address of that folder, such as /img/")
    add("--cover", action="store_true", help="paint a cover too, unless the post has one")
    add("--cover-key", metavar="KEY", default="", help="its name in the front matter; cover, or such as cover.image")
    add("--title", action="store_true", help="letter the cover with the post's title")
    add("--again", action="store_true", help="add new pictures to a post that is finished")
    _add_painting(command)


def _add_painting(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--style", type=_text, default="", help="a style's name, such as ukiyo-e, or your own words")
    add("--ratio", default="", help="the shape, such as 1:1 or 9:16; 16:9 unless you say")
    _add_model(command, "one of IMAGE_MODELS; else the default")
    photos = "a photo to work from; give it again for more"
    add("--reference", metavar="FILE", type=_existing_file, action="append", default=[], help=photos)
    _add_env_file(command)
    add("--yes", action="store_true", help="buy without asking")
    add("--json", action="store_true", help="print what was made, and the dollars, as JSON")


def _add_model(command: argparse.ArgumentParser, about: str) -> None:
    command.add_argument("--model", metavar="NAME", type=lambda typed: _text(typed).lower(), default="", help=about)


def _add_output(command: argparse.ArgumentParser) -> None:
    command.add_argument("--output", metavar="FILE", type=_path, help="a new file; else one named after the words")


def _add_env_file(command: argparse.ArgumentParser) -> None:
    command.add_argument("--env-file", metavar="FILE", type=_existing_file, help="read the settings from this file")


def _text(typed: str) -> str:
    return typed.encode(errors="replace").decode().strip()


def _path(typed: str) -> Path:
    if typed == "-" or typed.endswith("/"):
        sys.exit(f"{typed} is not the name of a file.")
    return _any_path(typed)


def _any_path(typed: str) -> Path:
    return Path(os.path.expanduser(typed))  # noqa: PTH111 - the shell leaves the ~ in --output=~/a.png


def _existing_file(typed: str) -> Path:
    try:
        if stat.S_ISDIR(_path(typed).stat().st_mode):
            sys.exit(f"{typed} is a folder, and not a file.")
    except OSError as error:
        sys.exit(f"{typed} cannot be read: {error.strerror}.")
    return _path(typed)
