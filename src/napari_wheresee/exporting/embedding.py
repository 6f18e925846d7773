"""Pictures and plots as data URLs, for a page that needs no other file."""

import base64
import io
from typing import TYPE_CHECKING

from PIL import Image

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def picture_url(image: Image.Image) -> str:
    image.save(data := io.BytesIO(), "JPEG", quality=88, subsampling=0)
    return _url("jpeg", data)


def plot_url(figure: "Figure") -> str:
    figure.savefig(data := io.BytesIO(), format="png", dpi=150)
    return _url("png", data)


def _url(kind: str, data: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data.getvalue()).decode()}"
