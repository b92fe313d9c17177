"""The element types that a case may name."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, WithJsonSchema

from devval.contracts.errors import did_you_mean

if TYPE_CHECKING:
    import numpy as np

ITEM_BYTES = {
    "bool": 1,
    "int8": 1,
    "uint8": 1,
    "int16": 2,
    "uint16": 2,
    "float16": 2,
    "bfloat16": 2,
    "float32": 4,
    "int32": 4,
    "uint32": 4,
    "float64": 8,
    "int64": 8,
    "uint64": 8,
}

# CANN's numbers for them, in both `aclDataType` and `ge::DataType`.
DTYPE_CODES = {
    "float32": 0,
    "float16": 1,
    "int8": 2,
    "int32": 3,
    "uint8": 4,
    "int16": 6,
    "uint16": 7,
    "uint32": 8,
    "int64": 9,
    "uint64": 10,
    "float64": 11,
    "bool": 12,
    "bfloat16": 27,
}

# The spellings of C, AscendC and the vendor's scripts, accepted on the command line.
ALIASES = {
    "int": "int32",
    "half": "float16",
    "fp16": "float16",
    "bf16": "bfloat16",
    "float": "float32",
    "fp32": "float32",
    "double": "float64",
} | {f"{name}_t": name for name in ITEM_BYTES}


def known_dtype(name: str) -> str:
    if name not in ITEM_BYTES:
        nearest = f"; did you mean {ALIASES[name]!r}?" if name in ALIASES else did_you_mean(name, ITEM_BYTES)
        raise ValueError(f"unknown dtype {name!r}{nearest} (known: {', '.join(ITEM_BYTES)})")
    return name


DtypeName = Annotated[str, AfterValidator(known_dtype), WithJsonSchema({"enum": list(ITEM_BYTES)})]


def numpy_dtype(name: str) -> "np.dtype[Any]":
    """NumPy's dtype for one of `ITEM_BYTES`. Imports are late because the launcher needs no arrays."""
    import numpy as np

    if name == "bfloat16":
        import ml_dtypes  # noqa: F401 (it teaches NumPy the name)
    return np.dtype(name)
