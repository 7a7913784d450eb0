"""Weigh evidence: likelihood functions as points on the Aitchison simplex.

The public names are listed in ``__init__.pyi``. Each is imported on first use, so ``import
evidstat`` costs nothing and only the methods that need torch load it.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
