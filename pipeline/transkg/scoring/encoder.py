"""Sentence vectors from a pretrained model. They are cached, so a text is seldom encoded twice."""

import hashlib
import json
from pathlib import Path

import numpy as np

from transkg.caching import cache_folder
from transkg.devices import pick_device
from transkg.errors import InputError
from transkg.progress import notice
from transkg.settings.run import NO_TEXT_EXTRA
from transkg.writing import whole

LONGEST = 64  # tokens of a text that count


def sentence_vectors(model: str, texts: list[str], device: str) -> np.ndarray:
    """(texts, size), in float16. `model` is a sentence-transformers name or folder."""
    files = sorted((str(file), file.stat().st_mtime) for file in Path(model).rglob("*"))
    key = hashlib.sha256(json.dumps([model, files, LONGEST, texts]).encode()).hexdigest()
    path = cache_folder() / "sentences" / f"{key[:32]}.npy"
    if not path.exists():
        notice(f"Encoding {len(texts):,} texts with {model}.")
        vectors = _encoded(model, texts, device)
        with whole(path) as draft, draft.open("wb") as file:
            np.save(file, vectors.astype(np.float16))
    return np.load(path)


def _encoded(model: str, texts: list[str], device: str) -> np.ndarray:
    try:
        from sentence_transformers import SentenceTransformer

        encoder = SentenceTransformer(model, device=str(pick_device(device)))
    except ImportError:
        raise InputError(NO_TEXT_EXTRA) from None
    except (OSError, ValueError) as error:
        raise InputError(f"text_model: cannot load {model}: {error}") from None
    encoder.max_seq_length = LONGEST
    return encoder.encode(texts, batch_size=128, normalize_embeddings=True)
