"""The work itself, for a chat and a terminal alike. It knows nothing of Telegram, and holds none of the bot's wording.

Words become a draft in `writing`, an approval becomes renders in `buying`, and those become pictures in `painting`.
"""
