"""The space to search: a YAML file that gives each setting a value, a list or a range."""

import math
import random
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from transkg.errors import InputError
from transkg.settings.base import Number, Settings, Switch, mapping
from transkg.settings.resolve import accepted_by, check_layer, run_settings
from transkg.settings.run import Values
from transkg.settings.yaml_file import read_yaml

SHIPPED = Path(__file__).with_name("spaces")
NOT_SEARCHED = ("model", "device", "repeats")
METRIC_SETTINGS = {"stop_on", "check_facts"}  # they say what a trial is scored by
LARGEST_GRID = 100_000


class Range(Settings):
    low: Number
    high: Number
    log: Switch = False


@dataclass(frozen=True)
class Space:
    fixed: Values
    axes: dict[str, BaseDistribution]

    @property
    def size(self) -> float:
        """How many points it has; infinite if it has a range."""
        return math.prod(
            len(getattr(axis, "choices", ())) or math.inf for axis in self.axes.values()
        )

    @property
    def largest(self) -> Values:
        """The highest value of each setting that memory grows with."""
        sizes = {
            k: _choices_or_ends(self.axes[k])
            for k in ("dim", "batch_size", "negatives")
            if k in self.axes
        }
        return {
            k: max((v for v in each if isinstance(v, int)), default=1) for k, each in sizes.items()
        }

    def grid(self) -> list[Values]:
        """In a fixed random order, so that pruning soon has good trials to compare with."""
        if self.size > LARGEST_GRID:
            raise InputError(
                f"a space with a range, or with over {LARGEST_GRID:,} points, needs --trials"
            )
        points = [
            dict(zip(self.axes, each, strict=True))
            for each in product(*map(_choices_or_ends, self.axes.values()))
        ]
        random.Random(0).shuffle(points)
        return points

    def check(self, base: Values) -> None:
        """Refuse a space in which no point can run, or with an axis that would change nothing."""
        read, rng = set[str](), random.Random(0)
        for _ in range(200):
            point = {key: rng.choice(_choices_or_ends(axis)) for key, axis in self.axes.items()}
            with suppress(InputError):
                read |= run_settings(base | self.fixed | point).in_use().keys()
        if not read:
            run_settings(base | self.fixed | point)  # raises the error that says why
        if key := min(self.axes.keys() - read, default=None):
            raise InputError(f"{key}: this run of {base['model']} does not read it")


def read_space(name: str, base: Values) -> Space:
    """`name` is a file, or the name of a shipped space. `base` holds the run's other settings."""
    shipped = {path.stem: path for path in sorted(SHIPPED.iterdir())}
    path = Path(name) if Path(name).is_file() else shipped.get(name.removesuffix(".yaml"))
    if not path:
        raise InputError(f"{name}: no such file. The shipped spaces are {', '.join(shipped)}")
    try:
        given = mapping(read_yaml(path), "")
        axes = {key: _axis(key, values, base["model"]) for key, values in given.items()}
        space = Space(
            {key: _choices_or_ends(axis)[0] for key, axis in axes.items() if axis.single()},
            {key: axis for key, axis in axes.items() if not axis.single()},
        )
        if not space.axes:
            raise InputError("there is nothing to search; write, for example, lr: [0.01, 0.1]")
        if key := min(space.axes.keys() & METRIC_SETTINGS, default=None):
            raise InputError(
                f"{key}: cannot be searched, since all trials must be scored alike; give one value"
            )
        space.check(base)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return space


def _axis(key: str, values: Any, model: str) -> BaseDistribution:
    if key in NOT_SEARCHED:
        raise InputError(f"{key}: cannot be searched; set it in params.yaml")

    def typed(value: Any) -> Any:
        check_layer({key: value}, "", model)
        return (
            value
            if value in ("auto", None)
            else getattr(accepted_by(model).parse({key: value}), key)
        )

    if not isinstance(values, dict):
        if values == []:
            raise InputError(f"{key}: the list is empty")
        choices = map(typed, values if isinstance(values, list) else [values])
        return CategoricalDistribution(list(dict.fromkeys(choices)))
    span = Range.parse(values, key)
    low, high = typed(span.low), typed(span.high)
    if low > high or (span.log and low <= 0):
        raise InputError(f"{key}: `low` must not exceed `high`, and with `log` must be above 0")
    return (IntDistribution if isinstance(low, int) else FloatDistribution)(low, high, log=span.log)


def _choices_or_ends(axis: Any) -> Any:
    """A list's values, or a range's ends."""
    return axis.choices if isinstance(axis, CategoricalDistribution) else (axis.low, axis.high)
