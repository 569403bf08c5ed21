"""Choose among simulated policies under risk limits that are still being decided.

The public names are listed in __init__.pyi and imported on first use, so that the server and worker
processes start without waiting for what they do not need.
"""

import lazy_loader

from rsfeas.version import VERSION

__version__ = VERSION
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
