"""The input sensitivity of models that fit their training data exactly.

The sensitivity of a model f at a point z is S = ‖z‖·‖∇f(z)‖. `run` measures it over a sweep, and
`RandomFeatures`, `NeuralTangent`, `MLPTangent` and `MLP` each fit one model to your own arrays.
"""

import atexit as _atexit

from _sharplaw import native as _native
from sharplaw._activation import Activation
from sharplaw._errors import ConfigError, DataError, SharplawWarning
from sharplaw._estimators import MLP, MLPTangent, NeuralTangent, RandomFeatures
from sharplaw._experiment import load, predict, run
from sharplaw._inspect import activations, inspect
from sharplaw._model import Model
from sharplaw._results import Results
from sharplaw._search import SearchResults, search

__version__: str = _native.VERSION

__all__ = [
    "MLP",
    "Activation",
    "ConfigError",
    "DataError",
    "MLPTangent",
    "Model",
    "NeuralTangent",
    "RandomFeatures",
    "Results",
    "SearchResults",
    "SharplawWarning",
    "activations",
    "inspect",
    "load",
    "predict",
    "run",
    "search",
]

# Pickles and tracebacks should name what will last, and not the private modules.
for _name in __all__:
    globals()[_name].__module__ = __name__

_native.join_interpreter()
_atexit.register(_native.leave_interpreter)
