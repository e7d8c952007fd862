"""What an image API has to say: what it can do, how it is asked, and how it answers. It does no I/O itself."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import log
from typing import IO, Any, ClassVar, NamedTuple

from providers.endpoint import NO_KEY, Endpoint, Headers
from providers.faults import Cause, Fault, Service, raise_if_error
from providers.prices import Used
from providers.shapes import Image, Images, Models
from providers.workflows import Workflow

# Diffusion models that run on one's own machine are trained on about this many pixels, and repeat things past it.
ONE_MEGAPIXEL = {
    "16:9": "1360x768",
    "3:2": "1248x832",
    "2:3": "832x1248",
    "9:16": "768x1360",
    "4:3": "1152x864",
    "3:4": "864x1152",
    "4:5": "896x1120",
    "1.91:1": "1408x736",
    "2.35:1": "1504x640",
    "1:3": "576x1728",
    "3:1": "1728x576",
}


@dataclass(frozen=True)
class Abilities:
    edits: bool = True  # it changes a picture as an instruction says
    references: int = 16
    pictures_per_request: int = 1
    ratios: tuple[str, ...] | None = None  # None for any
    has_qualities: bool = False
    most_pixels: int = 0  # of a large picture, if it has any
    longest_edge: int = 0

    def largest(self, ratio: str) -> tuple[int, int] | None:
        """Its edges are multiples of 16."""
        shape = proportion(self.nearest(ratio))
        for long in range(self.longest_edge, 0, -16):
            short = round(long / max(shape, 1 / shape) / 16) * 16
            if long * short <= self.most_pixels:
                return (long, short) if shape > 1 else (short, long)
        return None

    def nearest(self, ratio: str) -> str:
        return min(self.ratios or [ratio], key=lambda each: abs(log(proportion(each) / proportion(ratio))))


@dataclass(frozen=True)
class ImageOptions:
    sizes: Mapping[str, str | None]
    size_field: str
    quality: str | None
    prompt_prefix: str
    workflow: Workflow | None = None
    edit_workflow: Workflow | None = None

    def prefixed(self, prompt: str) -> str:
        return f"{self.prompt_prefix} {prompt}".strip()


@dataclass(frozen=True)
class Reference:
    file: IO[bytes]
    format: str
    edit_state: str | None = None
    name: str = ""  # at the host, once it is uploaded there

    @property
    def mime_type(self) -> str:
        return f"image/{self.format}"


@dataclass(frozen=True)
class HostJob:
    """A request at a host that can be asked about it later, and told to drop it."""

    id: str
    is_wanted: Callable[[], Awaitable[bool]]


@dataclass(frozen=True)
class ImageRequest:
    """What one request to the image model is to paint."""

    prompt: str
    ratio: str = "1:1"
    references: Sequence[Reference] = ()
    count: int = 1
    rough_quality: str | None = None  # for cheap sketches
    is_large: bool = False
    job: HostJob | None = None


@dataclass(frozen=True)
class Inline:
    """Stands in a JSON body for a picture, which is encoded only as it is sent."""

    reference: Reference
    as_url: bool = True


@dataclass(frozen=True)
class Call:
    path: str
    body: dict[str, Any] = field(default_factory=dict)
    uploads: Sequence[Reference] = ()  # with any, it is sent as a form


class Found(NamedTuple):
    images: list[Image]
    used: Used


class ImageApi(ABC):
    usually_can: ClassVar = Abilities()
    root: ClassVar = ""  # the path that a bare host name stands for
    sizes: ClassVar[Mapping[str, str]] = {}  # where they are not the usual ones
    models_path: ClassVar = "/models"
    lists_all_models: ClassVar = True  # and not only those that paint
    is_billed: ClassVar = True
    has_jobs: ClassVar = False  # which can be asked about after a restart
    paints_anything: ClassVar = False  # even a request with no prompt

    def __init__(self, endpoint: Endpoint, options: ImageOptions) -> None:
        self.endpoint, self.options, self.key = endpoint, options, endpoint.key or NO_KEY
        self.can = self.abilities(endpoint.model)

    @classmethod
    def abilities(cls, model: str) -> Abilities:
        return cls.usually_can

    @property
    def headers(self) -> Headers:
        """Those that differ from a bearer token."""
        return {}

    @abstractmethod
    def call(self, asked: ImageRequest) -> Call:
        """The one request that paints this. It asks for nothing that the API cannot do."""

    def result(self, reply: Any) -> Found:
        """Raises Fault if there is no picture in it."""
        read = Images.model_validate(reply)
        if not (images := read.data or read.images):
            raise_if_error(Service.IMAGE, read.error, self.key, read.used)
            raise Fault(Service.IMAGE, Cause.EMPTY, used=read.used)
        return Found(images, read.used)

    def was_free(self, fault: Fault) -> bool:
        """Whether the request was certainly not billed."""
        return (fault.cause.is_free and not fault.used.is_billable) or not self.is_billed

    def bytes_for_each(self, references: int) -> int | None:
        """How large each of that many references may be."""
        return None

    def model_names(self, listing: bytes) -> list[str] | None:
        """None if the host does not go by IMAGE_MODEL."""
        return [model.id for model in Models.model_validate_json(listing).data]

    def fields_lacking(self, listing: bytes) -> list[str]:
        """Those that would be sent, and that the listing says the model does not take."""
        return []


def proportion(ratio: str) -> float:
    across, _colon, down = ratio.partition(":")
    return float(across) / float(down)
