"""devval's own `autofuse.pyautofuse`, which lowers graphs with `devval.compiler.lowering`."""

from devval.compiler.autofuse import ascir
from devval.compiler.autofuse.fuser import Autofuser, AutofuserOptions

__all__ = ["Autofuser", "AutofuserOptions", "ascir"]
