"""The methods that a user asks for, and their consensus."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from lncscout.classification.table import CODING, DECIMALS, label_of
from lncscout.errors import UsageError
from lncscout.io.source import StrPath
from lncscout.methods.model import MethodModel
from lncscout.methods.published import find_recipe
from lncscout.methods.scoring import is_path, load_method, with_shared_tables

DEFAULT = "lncscout"  # the default model, as one of several


@dataclass(frozen=True)
class Panel:
    cutoffs: dict[str, float]  # of every member, in the order asked for
    models: dict[str, MethodModel]  # of all but the default model

    @property
    def cutoff(self) -> float:
        return 0.5 if len(self.cutoffs) > 1 else next(iter(self.cutoffs.values()))

    @property
    def needs(self) -> list[str]:
        return [need for model in self.models.values() for need in model.needs]

    def verdicts(self, probabilities: pl.DataFrame) -> pl.DataFrame:
        """`coding_probability`, and for several members their votes and each one's call.

        The consensus is the median once each cutoff is moved to 0.5, so it follows the majority.
        """
        chances = {name: pl.nth(i).round(DECIMALS) for i, name in enumerate(self.cutoffs)}
        ordered = probabilities[list(self.cutoffs)]
        if len(chances) == 1:
            return ordered.select(coding_probability=next(iter(chances.values())))
        centred, votes, columns = [], [], []
        for name, cutoff in self.cutoffs.items():
            chance, label = chances[name], label_of(chances[name], cutoff)
            above = 1 - (1 - chance) / (2 - 2 * cutoff)
            centred.append(pl.when(chance < cutoff).then(chance / (2 * cutoff)).otherwise(above))
            votes.append((label == CODING).cast(pl.Int64).alias(name))
            columns += [label.alias(f"{name}_label"), chance.alias(f"{name}_probability")]
        return ordered.select(
            pl.concat_list(centred).list.median().alias("coding_probability"),
            pl.sum_horizontal(votes).alias("coding_votes"),
            *columns,
        )


def load_panel(
    methods: StrPath | Sequence[StrPath], trained: StrPath | None, default_cutoff: float
) -> Panel:
    """`trained` is a method's model file. It stands for that method, or alone if none is named."""
    own = None if trained is None else load_method(Path(trained))
    members: dict[str, MethodModel | None] = {}
    for entry in _entries(methods) or ([own.recipe.name] if own else []):
        if is_path(entry):
            name, model = "_".join(Path(entry).stem.split()), load_method(entry)
        elif str(entry).lower() == DEFAULT:
            name, model = DEFAULT, None
        else:
            name = find_recipe(str(entry)).name
            model = own if own and own.recipe.name == name else load_method(name)
        if name in members or name in ("coding", "gene", "lncrna"):
            raise UsageError(f"--method needs a name of its own for each; {name!r} is taken")
        members[name] = model
    if not members:
        raise UsageError("--method names no method; see lncscout methods")
    if own and not any(model is own for model in members.values()):
        raise UsageError(
            f"{own.name} is a model of {own.recipe.name}, which --method does not name"
        )
    models = {name: model for name, model in members.items() if model}
    return Panel(
        {name: model.cutoff if model else default_cutoff for name, model in members.items()},
        dict(zip(models, with_shared_tables(list(models.values())), strict=True)),
    )


def _entries(methods: StrPath | Sequence[StrPath]) -> list[StrPath]:
    if isinstance(methods, str):
        return [name.strip() for name in methods.split(",") if name.strip()]
    return [methods] if isinstance(methods, os.PathLike) else list(methods)
