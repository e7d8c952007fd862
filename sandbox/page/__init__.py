"""A page to chat in, as one would in Telegram."""
