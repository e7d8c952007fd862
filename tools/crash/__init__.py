"""Kills the real bot at random moments in many conversations, then checks that nothing was lost or bought twice.

The seed fixes what people do and when each kill falls; where that finds the bot also depends on the machine.
"""

from tools.crash.world import run

__all__ = ["run"]
