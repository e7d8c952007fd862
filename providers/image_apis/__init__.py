"""The image APIs, by the name that IMAGE_API gives each."""

from providers.image_apis.a1111 import A1111
from providers.image_apis.base import ImageApi
from providers.image_apis.comfyui import ComfyUI
from providers.image_apis.compatible import Compatible, OpenAI, StableDiffusionCpp
from providers.image_apis.gemini import Gemini
from providers.image_apis.openrouter import OpenRouter

APIS: dict[str, type[ImageApi]] = {
    "compatible": Compatible,
    "openai": OpenAI,
    "openrouter": OpenRouter,
    "gemini": Gemini,
    "a1111": A1111,
    "comfyui": ComfyUI,
    "sdcpp": StableDiffusionCpp,
}
