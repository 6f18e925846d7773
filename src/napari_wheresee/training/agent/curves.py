"""A run's figures over time, as curves.csv while it goes and curves.png at its end."""

from pathlib import Path

import pandas as pd

from napari_wheresee.common.files import replacing, write_text

_PANELS = {
    "Share of tiles right": ("right", "held_out_right"),
    "Reading": ("classification", "traits", "score_distance"),
    "Looking": ("guide", "policy", "baseline", "overlap", "entropy", "coverage", "content"),
}


class Curves:
    """The table of a run's figures. Each row holds the means since the row before."""

    def __init__(self, folder: Path, episodes_done: int) -> None:
        self._table = folder / "curves.csv"
        self._rows: list[dict] = []
        self._recent: list[dict[str, float]] = []
        if episodes_done and self._table.exists():
            earlier = pd.read_csv(self._table)
            self._rows = earlier[earlier.episodes <= episodes_done].to_dict("records")

    def note(self, figures: dict[str, float]) -> None:
        self._recent.append(figures)

    def write(self, episodes: int) -> None:
        self._rows.append({"episodes": episodes, **pd.DataFrame(self._recent).mean().to_dict()})
        self._recent = []
        write_text(self._table, pd.DataFrame(self._rows).round(5).to_csv(index=False))

    def draw(self) -> None:
        from matplotlib.figure import Figure

        if not self._rows:
            return
        rows = pd.DataFrame(self._rows).set_index("episodes")
        figure = Figure((12, 3.4), layout="constrained")
        for axes, (title, names) in zip(figure.subplots(1, 3), _PANELS.items(), strict=True):
            for name in rows.columns.intersection(names):
                axes.plot(rows[name].dropna(), ".-", label=name.replace("_", " "))
            axes.set(title=title, xlabel="episodes")
            axes.legend()
        with replacing(self._table.with_suffix(".png")) as scratch:
            figure.savefig(scratch)
