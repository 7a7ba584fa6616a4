"""`warpspin capture` puts this folder first on PYTHONPATH, so that Python runs this before any script."""

import importlib
import os
import sys

if sys.version_info >= (3, 10):  # noqa: UP036
    importlib.import_module("warpspin.startup").start()

# The environment's own file of this name is hidden by this one, and must still run.
here = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
this_module = sys.modules.pop(__name__)
try:
    importlib.import_module(__name__)
except ModuleNotFoundError as error:
    if error.name != __name__:
        raise
    sys.modules[__name__] = this_module
