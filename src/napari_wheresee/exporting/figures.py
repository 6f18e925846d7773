"""A plot as a data URL, for a page that needs no other file."""

import base64
import io

from matplotlib.figure import Figure


def as_url(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=150)
    return f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
