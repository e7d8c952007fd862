"""The process: command line, settings, wiring, intake, lanes and the painter."""
