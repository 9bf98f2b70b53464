"""What is true: each operation, its exact answer and its claims.

The names in __init__.pyi are those that a spec file of your own needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
