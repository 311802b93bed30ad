"""The learners of the published methods. Each fits to plain arrays and predicts from them."""

from lncscout.models.learners.base import Examples, Learner
from lncscout.models.learners.combined import BestCandidate, Split, Stack
from lncscout.models.learners.forests import BoostedTrees, DecisionTree, RandomForest
from lncscout.models.learners.layered import DeepBeliefNetwork, DeepStackingNetwork
from lncscout.models.learners.linear import Logistic, StopCodonCurves
from lncscout.models.learners.neural import DenseNetwork, FusedNetworks, RecurrentNetwork
from lncscout.models.learners.selection import (
    BestByFScore,
    GeneticSearch,
    Lasso,
    MapSampled,
    Selected,
)
from lncscout.models.learners.svm import SupportVectorMachine

__all__ = [
    "BestByFScore",
    "BestCandidate",
    "BoostedTrees",
    "DecisionTree",
    "DeepBeliefNetwork",
    "DeepStackingNetwork",
    "DenseNetwork",
    "Examples",
    "FusedNetworks",
    "GeneticSearch",
    "Lasso",
    "Learner",
    "Logistic",
    "MapSampled",
    "RandomForest",
    "RecurrentNetwork",
    "Selected",
    "Split",
    "Stack",
    "StopCodonCurves",
    "SupportVectorMachine",
]
