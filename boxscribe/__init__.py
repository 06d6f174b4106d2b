"""Table-to-text datasets from Wikipedia dumps, and the models that learn from them.

The names in `__init__.pyi` and the command line are boxscribe's whole public interface. Each name is imported on first
use, so this file needs no library, and the models run where only PyTorch and pyarrow are installed. Any function may
raise `InfrastructureError`, when a worker, a cluster or a store fails.
"""

import ast
from importlib import import_module, resources

_STUB = ast.parse(resources.files(__name__).joinpath("__init__.pyi").read_bytes())
_MODULES = {alias.name: statement.module for statement in _STUB.body for alias in statement.names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'boxscribe' has no attribute '{name}'")
    return getattr(import_module(f"boxscribe.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
