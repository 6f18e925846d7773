"""`wheresee captions train`, `evaluate` and `generate`."""

import json
from collections.abc import Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from napari_wheresee.cli.options import Mpp, Verbose
from napari_wheresee.cli.progress import progress_display
from napari_wheresee.cli.training import Description
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.progress import prefix_progress

app = typer.Typer(help="Caption models of your own, from reports and images.", no_args_is_help=True)


class Pooling(StrEnum):
    GRID = "3x3"
    GLOBAL = "global"


class StainName(StrEnum):
    HE = "he"
    IHC = "ihc"
    ANY = "any"


Table = Annotated[
    Path, typer.Argument(help="A table of id and text, or the PatchGastricADC22 folder.")
]
Images = Annotated[
    Path | None, typer.Option(help="The folder of patches or slides, if not beside the table.")
]
ModelFolder = Annotated[Path, typer.Option(help="A folder that `captions train` wrote.")]
Cache = Annotated[Path | None, typer.Option(help="Where to keep encoded patches.")]
Beam = Annotated[int, typer.Option(min=1, max=32, help="The width of the beam search.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_ANSWERS = {
    "model": "model",
    "constant_caption": "one constant caption",
    "true_subtype_caption": "true subtype's caption",
}
_warn = partial(typer.echo, err=True)


@app.command()
def train(
    table: Table,
    out: Annotated[Path, typer.Option(help="The model folder to write. A killed run resumes.")],
    images: Images = None,
    encoder: Annotated[
        str, typer.Option(help="efficientnet-b3, densenet-121, a timm name or a local folder.")
    ] = "efficientnet-b3",
    pooling: Pooling = Pooling.GRID,
    magnification: Annotated[
        float, typer.Option(min=1, max=100, help="What the model reads: 20 is 0.5 µm per pixel.")
    ] = 20,
    mpp: Mpp = None,
    patch_size: Annotated[
        int, typer.Option(min=32, max=1024, help="Pixels a side, for cutting slides.")
    ] = 300,
    stain: Annotated[
        StainName | None,
        typer.Option(case_sensitive=False, help="What it may be run on, if not what it sees."),
    ] = None,
    augmentations: Annotated[
        int, typer.Option(min=0, help="Recoloured and flipped copies of each training bag.")
    ] = 2,
    epochs: Annotated[int, typer.Option(min=1)] = 30,
    batch_size: Annotated[int, typer.Option(min=1, help="Bags in each step.")] = 1,
    seed: Annotated[int, typer.Option(min=0, help="Also decides the split.")] = 0,
    description: Description = None,
    cache: Cache = None,
    _verbose: Verbose = False,
) -> None:
    """Train on 70% of the cases. The epoch that does best on another 10% is kept."""
    from napari_wheresee.training.captions.reports import read_bags

    bags = read_bags(table, images)

    from napari_wheresee.captions.bags.config import Patching, Stain
    from napari_wheresee.training.captions import run
    from napari_wheresee.training.captions.loop import Schedule

    cells: Literal[1, 3] = 3 if pooling is Pooling.GRID else 1
    recipe = run.Recipe(
        encoder,
        Patching(magnification=magnification, size=patch_size, cells=cells),
        Schedule(seed=seed, epochs=epochs, batch_size=batch_size, augmentations=augmentations),
        mpp,
        Stain[stain.name] if stain else None,
        description,
    )
    with progress_display() as progress:
        model, record = run.train(bags, out, recipe, progress, cache)
    typer.echo(
        f"Wrote the model to {out} (stain: {model.config.stain}, {magnification:g}×). Its best "
        f"validation BLEU-4 was {max(record.validation_bleu4):.3f}; "
        "`wheresee captions evaluate` scores the test cases."
    )


@app.command()
def evaluate(
    table: Table,
    model: ModelFolder,
    images: Images = None,
    mpp: Mpp = None,
    every_case: Annotated[
        bool, typer.Option("--all", help="Include the cases that the model was trained on.")
    ] = False,
    beam: Beam = 3,
    cache: Cache = None,
    as_json: AsJson = False,
    _verbose: Verbose = False,
) -> None:
    """Score the captions of unseen cases, beside two baselines."""
    from napari_wheresee.training.captions.reports import read_bags

    bags = read_bags(table, images)

    from napari_wheresee.training.captions import evaluation

    with progress_display() as progress:
        result = evaluation.evaluate(bags, model, progress, beam, every_case, mpp, cache)
    if seen := result["seen_in_training"]:
        _warn(f"{seen} of these bags are of cases that training used, which flatters the model.")
    typer.echo(json.dumps(result) if as_json else "\n".join(_score_lines(result)))


@app.command()
def generate(
    paths: Annotated[
        list[Path], typer.Argument(readable=False, help="Slides, patches or folders of them.")
    ],
    model: ModelFolder,
    mpp: Mpp = None,
    one_bag: Annotated[
        bool, typer.Option("--one-bag", help="Give each folder one caption, whatever its names.")
    ] = False,
    beam: Beam = 3,
    as_json: AsJson = False,
    _verbose: Verbose = False,
) -> None:
    """Caption each slide, and each bag of patches named <id>_<suffix>."""
    from napari_wheresee.captions.bags.model import load_bag_model
    from napari_wheresee.captions.bags.patches import ExcludedError
    from napari_wheresee.captions.phrases import text_of
    from napari_wheresee.training.captions.reports import bags_at

    bags = [bag for path in paths for bag in bags_at(path, one_bag).items()]
    loaded, failed = load_bag_model(model), False
    for name, files in bags:
        caption = reason = None
        try:
            with progress_display() as progress:
                caption = text_of(
                    loaded.caption_files(files, mpp, prefix_progress(progress, name), beam)
                )
        except ExcludedError as error:
            reason = str(error)
        except WhereSeeError as error:
            _warn(error)
            failed = True
            continue
        line = json.dumps({"id": name, "caption": caption, "reason": reason})
        typer.echo(line if as_json else f"{name}: {caption or f'no caption. {reason}'}")
    _warn(f"Trained on {loaded.config.trained_on}. Research use only.")
    raise typer.Exit(int(failed))


def _score_lines(result: dict[str, Any]) -> Iterator[str]:
    def row(name: str, *cells: str) -> str:
        return f"  {name:<24}{''.join(f'{cell:<18}' for cell in cells)}".rstrip()

    yield row("mean (SD)", "BLEU-4", "subtype 1/2-gram", "ROUGE-L")
    for title, group in [("Overall", result["overall"]), *result["subtypes"].items()]:
        yield f"{title} (bags: {group['bags']}, cases: {group['cases']})"
        for key, name in _ANSWERS.items():
            if scores := group.get(key, {}).values():
                yield row(name, *(f"{s['mean']:.3f} ({s['sd']:.3f})" if s else "-" for s in scores))
