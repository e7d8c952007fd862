"""Times the real bot, as a process of its own, on the sandbox's servers."""
