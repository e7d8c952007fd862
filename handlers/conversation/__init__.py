"""From a message to a turn, and from a turn to its card."""
