"""A kernel's name from its symbol."""

import ctypes
import functools
from ctypes import byref, c_int32, c_void_p


@functools.cache
def kernel_name(symbol: bytes) -> str:
    """As the source has it: demangled, without the return type and the parameters."""
    demangle = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    demangle.restype = c_void_p
    text = demangle(symbol, None, None, byref(c_int32())) if symbol.startswith(b"_Z") else None
    if not text:
        return symbol.decode(errors="replace")
    name = ctypes.string_at(text).decode(errors="replace").replace("(anonymous namespace)::", "")
    ctypes.CDLL(None).free(c_void_p(text))
    depth = 0
    for position in reversed(range(len(name))):
        depth += {")": 1, "(": -1}.get(name[position], 0)
        if depth == 0:
            return (name[:position] if name.endswith(")") else name).removeprefix("void ")
    return name
