"""Calls to the outside (chat, images, speech, web pages) and how they fail."""
