"""An OpenAI-compatible server for chat, images and speech: scripted by a test, or else played by stand-ins."""

from sandbox.models.script import Reply
from sandbox.models.service import Models

__all__ = ["Models", "Reply"]
