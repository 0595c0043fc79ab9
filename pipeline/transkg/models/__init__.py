"""One file per model, with its settings, its parameters and its formula.

`base` says what a model is, `families` what several share, and `kernels` how to score many
candidates quickly. What a user's own model needs can be imported from here.
"""

from transkg.models.base.embedding import Embedding
from transkg.models.base.parameter import Parameter
from transkg.models.families.bilinear import Bilinear
from transkg.models.families.translation import Translation

__all__ = ["Bilinear", "Embedding", "Parameter", "Translation"]
