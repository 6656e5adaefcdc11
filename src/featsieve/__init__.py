"""Fast, honestly evaluated feature selection for wide labelled tables."""

import lazy_loader

__version__ = "0.3.0"

# The public names stand in __init__.pyi and load on first use, which keeps start-up quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
