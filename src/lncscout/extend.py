"""What it takes to add a feature block or a method. See docs/extending.md."""

from lncscout.features.block import Table, block
from lncscout.features.sample import Sample
from lncscout.methods import published  # noqa: F401
from lncscout.methods.recipe import Recipe, register
from lncscout.models import learners

__all__ = ["Recipe", "Sample", "Table", "block", "learners", "register"]
