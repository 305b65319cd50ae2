"""The input sensitivity of models that fit their training data exactly.

The sensitivity of a model f at a point z is S = ‖z‖·‖∇f(z)‖. `run` measures it over a sweep, and
`RandomFeatures`, `NeuralTangent`, `MLPTangent` and `MLP` each fit one model to your own arrays.
"""

from _sharplaw import native as _native
from sharplaw._activation import Activation, activations, inspect
from sharplaw._errors import ConfigError, DataError, SharplawWarning
from sharplaw._estimators import MLP, MLPTangent, NeuralTangent, RandomFeatures
from sharplaw._experiment import load, run
from sharplaw._model import Model
from sharplaw._results import Results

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
    "SharplawWarning",
    "activations",
    "inspect",
    "load",
    "run",
]

# Pickles and tracebacks should name what will last, and not the private modules.
for _name in __all__:
    globals()[_name].__module__ = __name__
