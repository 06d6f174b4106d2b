"""Table-to-text datasets from Wikipedia dumps, and the models that learn from them.

The names in `__init__.pyi` and the command line are boxscribe's whole public interface. Each name is imported on first
use, with its engine. Any function may raise `InfrastructureError`, when a worker, a cluster or a store fails.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
