"""The name under which DALI's tensor classes print themselves, and so are often imported."""

from .backend import *  # noqa: F403
from .backend import __all__ as __all__
