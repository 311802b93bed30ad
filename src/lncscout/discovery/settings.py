"""What decides a catalogue, besides the genome and the transcripts."""

from dataclasses import dataclass
from typing import Literal

from lncscout.errors import UsageError, check_choice
from lncscout.features.search.sources import Evidence, open_sources
from lncscout.models import storage
from lncscout.models.metrics import check_weight
from lncscout.models.origin import BUNDLED
from lncscout.sequence.genetic_code import genetic_code

ClassifierName = Literal["lncscout", "pinc"]
Tier = Literal["high", "medium", "low"]
ORIGIN_WORDS = ("auto", "none", *BUNDLED)


@dataclass(frozen=True)
class Settings:
    annotation: str | None
    repeats: str | None
    proteins: str | None
    pfam: str | None
    model: str | None
    origin: str
    classifier: ClassifierName
    adapt: bool
    weight: float
    genetic_code: int
    min_tier: Tier
    seed: int

    def files(self) -> dict[str, str]:
        names = ["annotation", "repeats", "proteins", "pfam", "model"]
        names += ["origin"] * (self.origin not in ORIGIN_WORDS)
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def check(self) -> None:
        """Before hours go into aligning."""
        check_choice("classifier", self.classifier, ClassifierName)
        check_choice("min_tier", self.min_tier, Tier)
        check_weight(self.weight)
        if self.classifier == "pinc" and (self.model or not self.annotation):
            raise UsageError(
                "--classifier pinc needs --annotation to learn from, and takes no --model"
            )
        genetic_code(self.genetic_code)
        if self.origin not in ORIGIN_WORDS:
            storage.load_origin_model(self.origin)
        with open_sources(Evidence(self.proteins, self.pfam), 1):
            pass
