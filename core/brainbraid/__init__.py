"""Fair, fast benchmarks of prediction from multi-view brain connectomes.

The public names are listed in `__init__.pyi` and imported on first use, so that the CLI starts at once.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
