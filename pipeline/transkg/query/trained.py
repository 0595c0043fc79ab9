"""A trained model, used by label."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from transkg.errors import InputError
from transkg.evaluation.classification import fact_distances
from transkg.graph.graph import SIDES
from transkg.models.adjustments import adjustment_of
from transkg.models.base import Model
from transkg.models.embedding import Embedding
from transkg.query.folder import History, load_model, save_model
from transkg.query.frames import FACT_COLUMNS, label_columns


def load(folder: str | Path, device: str = "cpu") -> "TrainedModel":
    """Open a model folder, such as models/geo/transet."""
    return TrainedModel(*load_model(Path(folder), device))


class TrainedModel:
    def __init__(self, model: Model, settings: dict[str, Any], history: History) -> None:
        self.model, self.settings, self._history = model, settings, history
        self.adjustment = adjustment_of(model)
        self.entities, self.relations = model.graph.entities, model.graph.relations

    def __repr__(self) -> str:
        sizes = f"{len(self.entities):,} entities, {len(self.relations):,} relations"
        return f"<transkg {self.settings['model']}: {sizes}>"

    def score(self, frame: pd.DataFrame, side: str | None = None) -> np.ndarray:
        """A score for each row of head, relation and tail; higher is more plausible.

        With `side` as "head" or "tail", the score that evaluation ranks that end by. Where a model's
        two differ, the default is their mean.
        """
        if side is not None and side not in SIDES:
            raise InputError(f"side must be 'head' or 'tail', got {side!r}")
        heads, relations, tails = label_columns(frame, FACT_COLUMNS)
        ids = [
            self._ids("entity", heads),
            self._ids("relation", relations),
            self._ids("entity", tails),
        ]
        facts = torch.from_numpy(np.stack(ids, axis=1)).to(self.model.device)
        return 0 - fact_distances(self.model, self.adjustment, facts, SIDES.get(side or ""))

    def embeddings(self) -> pd.DataFrame:
        """Each entity's vector, indexed by label."""
        if not isinstance(self.model, Embedding):
            raise InputError(f"{self.settings['model']} only counts facts, and has no vectors")
        vectors = self.model.exported(self.model.weights["entity"]).cpu().numpy()
        return pd.DataFrame(vectors, self._labels["entity"], copy=True)

    def save(self, folder: str | Path) -> None:
        """Write a folder that `transkg.load` opens."""
        save_model(Path(folder), self.model, self.settings, self._history)

    @cached_property
    def _labels(self) -> dict[str, pd.Index]:
        labels = {"entity": self.entities, "relation": self.relations}
        return {kind: pd.Index(names, name=kind, dtype=object) for kind, names in labels.items()}

    def _ids(self, kind: str, labels: Sequence[str]) -> np.ndarray:
        ids = self._labels[kind].get_indexer(pd.Index(labels, dtype=object))
        if (ids < 0).any():
            row = int(ids.argmin())
            hint = "".join(
                f" Did you mean {each!r}?" for each in _alike(labels[row], self._labels[kind])
            )
            raise InputError(f"row {row}: the model has no {kind} {labels[row]!r}.{hint}")
        return ids


def _alike(label: str, known: pd.Index) -> list[str]:
    endings = (f"/{label}", f"#{label}")
    return [each for each in known if each.endswith(endings)][:1] or get_close_matches(
        label, known[:20_000], 1
    )
