"""The process: command line, settings, wiring, intake, lanes and the painter."""

# Here, not in the package metadata, because a Procfile host runs the checkout without installing it.
__version__ = "2.0.0"
