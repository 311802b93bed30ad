"""What a run tells its user, on the terminal and again in the report."""

import logging
from dataclasses import dataclass, field

log = logging.getLogger("lncscout")


@dataclass
class Notes:
    told: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def tell(self, text: str) -> None:
        self.told.append(text)

    def warn(self, text: str) -> None:
        self.warnings.append(text)

    def paragraphs(self) -> list[str]:
        return [*(f"Warning: {text}" for text in self.warnings), *self.told]

    def show(self) -> None:
        for text in self.told:
            log.info(text)
        for text in self.warnings:
            log.warning(text)
