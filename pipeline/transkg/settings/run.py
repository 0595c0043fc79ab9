"""The settings that every run has. Its model, loss and features each add their own.

The text under each setting becomes its row in docs/settings.md.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, ConfigDict, Field

from transkg.errors import InputError
from transkg.settings.base import (
    Count,
    Device,
    NonNegative,
    Positive,
    PositiveCount,
    Seed,
    Settings,
    Share,
    Switch,
)
from transkg.settings.parts import Kind, ModelSource, names

Values = dict[str, Any]
Automatic = Annotated[PositiveCount | None, Field(description="auto, or a whole number, 1 or more")]
SlotSource = Literal["auto", "declared", "inferred"]

EVIDENCE_KEYS = ("evidence", "features", "shortlist", "hidden", "text", "text_model")
NO_TEXT_EXTRA = "text_model needs sentence-transformers: install transkg with its extra `text`"
TEXT_FEATURES = ("mentions", "words", "sentences")
FEATURES = (
    *("priors", "itself", "paths", "counts", "constants", "types", "slots", "links", "similar"),
    *TEXT_FEATURES,
)


@dataclass(frozen=True)
class OnlyIf:
    """Marks a setting that a run reads, and so re-runs for, only if this holds of its settings."""

    holds: Callable[[Any], Any]


def _one_of(kind: Kind) -> AfterValidator:
    def check(name: str) -> str:
        if name not in names(kind):
            raise ValueError(name)
        return name

    return AfterValidator(check)


class RunSettings(Settings):
    """A part's `Settings` extends this. `resolve.py` joins those of a run's parts into one."""

    model_config = ConfigDict(defer_build=True)

    # How a part changes the defaults of settings that others declare. A model's win over a loss's.
    defaults: ClassVar[Values] = {}
    by_recipe: ClassVar[dict[str, Values]] = {}  # a key may name a scale too: "margin L1"
    by_scale: ClassVar[dict[str, Values]] = {}

    recipes: ClassVar[tuple[str, ...]] = ("margin", "adversarial")  # for `auto`, the best first
    learns: ClassVar[bool] = True  # false for a model that has no parameters
    source: ClassVar[ModelSource]  # of the run's model

    model: str = Field(default="transet", description="a model's name, or file.py:Class")
    """A built-in model, or your own as `file.py:Class`. By default it is the run's name."""
    seed: Seed = 0
    """Of the weights and the sampling."""
    repeats: PositiveCount = 1
    """How many seeds to train with."""
    device: Device = "auto"
    """`cpu`, `cuda` or `cuda:N`. `auto` takes a GPU if torch can run a kernel on it."""
    compile: Literal["auto", "always", "never"] = "auto"
    """`auto` fuses or compiles when the job repays the wait; or `always`, `never`."""

    dim: PositiveCount = 100
    """The size of a vector; in complex numbers for `complex` and `rotate`."""
    reverse: Switch = False
    """Each relation has separate parameters for predicting its head."""
    neighbourhood: Literal["none", "scoring", "loss"] = "none"
    """Where TransRFT's ω applies: `none`, `scoring`, or also in the `loss`."""
    neighbour_weight: Annotated[Share | None, OnlyIf(lambda run: run.neighbourhood != "none")] = (
        Field(default=None, description="auto, or a number from 0 to 1")
    )
    """ω's λ. `auto` chooses it on valid; in the loss, it is 1."""
    evidence: Switch = False
    """Re-rank by rules, neighbourhoods and text."""
    features: Annotated[
        tuple[Annotated[str, _one_of("feature")], ...], OnlyIf(lambda run: run.evidence)
    ] = Field(
        default=FEATURES,
        description=f"a list of any of {', '.join(names('feature'))}",
    )
    """The features that evidence reads."""
    shortlist: Annotated[Count, OnlyIf(lambda run: run.evidence)] = 128
    """How many candidates of a query are re-ranked. 0 keeps to the quicker first stage."""
    hidden: Annotated[Share, OnlyIf(lambda run: run.evidence and run.shortlist)] = Field(
        default=0.0, le=0.5, description="a number from 0 to 0.5"
    )
    """A share of train, up to 0.5, that gives the re-ranker more examples."""
    text: Annotated[Switch, OnlyIf(lambda run: run.evidence)] = True
    """Whether evidence reads names and descriptions."""
    text_model: Annotated[str | None, OnlyIf(lambda run: run.evidence and run.text)] = Field(
        default=None, description="a sentence-transformers name or folder"
    )
    """A sentence-transformers name or folder, for sentence vectors."""

    rho: Annotated[Share, OnlyIf(lambda run: run.draws_by_rho)] = 0.3
    """A typed sampler's share of negatives from the slot's type; under softmax, their weight."""

    recipe: Annotated[str, _one_of("recipe")] = Field(
        default="margin", description=f"one of {', '.join(names('recipe'))}"
    )
    """The loss and its negatives: `margin`, `adversarial` or `softmax`."""
    optimiser: Literal["sgd", "adagrad"] = "sgd"
    """`sgd` or `adagrad`."""
    lr: Positive = 0.1
    """The learning rate."""
    batch_size: Automatic = None
    """`auto` is 2,048, or 4,800 for `margin`; on a small graph a sixteenth of train, but 256 or more."""
    shared_rows: Annotated[Literal["mean", "sum"], OnlyIf(lambda run: run.optimiser == "sgd")] = (
        "mean"
    )
    """With SGD, a relation's gradients in a batch are averaged. `sum` is as printed, and can diverge."""
    averaging: Share = 0.0
    """The share of the running average of the weights that an epoch keeps."""

    epochs: PositiveCount = 500
    """At most this many."""
    patience: Count = 3
    """Stop after this many checks without a gain, with the best weights. 0 runs every epoch, unchecked."""
    min_gain: NonNegative = 0.002
    """By how much a check must beat the best so far."""
    lr_decay: Share = 0.5
    """Multiplies `lr` after each check without a gain."""
    stop_on: Literal["mrr", "hits_at_10", "accuracy"] = "mrr"
    """What a check measures on valid: `mrr`, `hits_at_10` or `accuracy`."""
    check_every: PositiveCount = 20
    """Epochs between checks."""
    check_facts: PositiveCount = 2000
    """How many valid triples a check ranks."""

    @property
    def scale(self) -> str:
        """What the model's distance is: "L1", "L2", or a negated "product". Defaults go by it."""
        return f"L{norm}" if (norm := getattr(self, "norm", None)) else "product"

    @property
    def draws_by_rho(self) -> bool:
        return getattr(self, "sampler", None) in ("typed", "typed_bernoulli")

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The features that the run's scorer has."""
        if self.evidence:
            off = TEXT_FEATURES if not self.text else () if self.text_model else ("sentences",)
            return tuple(name for name in dict.fromkeys(self.features) if name not in off)
        return () if self.neighbourhood == "none" else ("neighbourhood",)

    def check(self, given: Values) -> None:
        """Refuse settings that cannot work together. `given` has those that the user gave."""
        if "sentences" in self.feature_names and not find_spec("sentence_transformers"):
            raise InputError(NO_TEXT_EXTRA)
        if self.neighbourhood != "none" and self.evidence:
            raise InputError("evidence includes the neighbourhood; set one of the two off")
        if self.neighbourhood != "none" and self.scale == "product":
            raise InputError(
                f"neighbourhood scales a distance, and {self.model} has none; set it to none"
            )

    def suits(self, given: Values) -> bool:
        """For a loss or a model: whether `recipe: auto` should take the recipe of these settings."""
        return True

    def in_use(self) -> Values:
        """The settings that the run reads, and so the only ones whose change can re-run it."""
        unread = {
            key
            for key, field in type(self).model_fields.items()
            if any(isinstance(mark, OnlyIf) and not mark.holds(self) for mark in field.metadata)
        }
        if not self.learns:
            kept = {"model", "device", *EVIDENCE_KEYS * self.evidence}
            unread |= RunSettings.model_fields.keys() - kept
        return self.model_dump(mode="json", exclude=unread)
