"""A picture as a data URL, for a page that needs no other file."""

import base64
import io

from PIL import Image


def picture_url(image: Image.Image) -> str:
    data = io.BytesIO()
    image.save(data, "JPEG", quality=88, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(data.getvalue()).decode()
