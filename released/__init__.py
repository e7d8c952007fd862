"""Keeps the Python names of earlier releases working. Each package imports this, and nothing else uses it."""

import sys

from released.finder import Finder

sys.meta_path.insert(0, Finder())
