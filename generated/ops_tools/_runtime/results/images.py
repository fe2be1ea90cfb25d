"""Which images a model is shown, and what it is told of the others."""

from ..calls import Image
from ..response import Response

_TYPES = ("image/gif", "image/jpeg", "image/png", "image/webp")
_LARGEST = 3_750_000
"""Providers take five megabytes of base64."""


def picture(response: Response) -> Image | None:
    kind, data = response.media_type.partition(";")[0], response.data
    is_shown = kind in _TYPES and isinstance(data, bytes) and not not_shown(response)
    return Image(kind, data) if is_shown and data else None


def not_shown(response: Response) -> dict[str, str]:
    """Unless it is told, a model may describe an image that it has not seen."""
    kind = response.media_type.partition(";")[0]
    if not kind.startswith("image/"):
        return {}
    if kind not in _TYPES:
        why = "This image is not shown: only GIF, JPEG, PNG and WebP can be."
        return {"not_shown": f"{why} Ask the API for one of those, if it has any."}
    is_too_large = response.cut or len(response.data) > _LARGEST
    return too_large(_LARGEST) if is_too_large else {}


def too_large(most: int) -> dict[str, str]:
    why = f"This image is not shown: only a whole one of up to {most} bytes can be."
    return {"not_shown": f"{why} Ask the API for a smaller one, if it has any."}
