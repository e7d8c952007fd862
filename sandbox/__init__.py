"""Telegram and the models on loopback, for the tests, the benchmark and a page to chat in."""
