"""The processes: the command line, settings, serving a bot, remote painters and the terminal."""

# Here, not in the package metadata, because a Procfile host runs the checkout without installing it.
__version__ = "3.0.0"
