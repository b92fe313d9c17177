"""Seeded random graphs, each built twice: as ASCIR nodes, and as NumPy that knows nothing of the lowering.

A case's three scripts are thin calls into `Recipe`, which gives the same graph for the same seed.
"""

import math
from dataclasses import dataclass
from pathlib import Path

import ml_dtypes
import numpy as np

from support.fusion import fusion_case

FLOATS = ["float32", "float16", "bfloat16"]
INTEGERS = ["int32", "int16", "int8", "uint8", "int64", "uint32"]
# Past a block, past a repeat and past a core's share, by one either way.
LENGTHS = [1, 2, 3, 7, 31, 32, 33, 63, 65, 127, 130, 257]
MOST_ELEMENTS = 6000

# Exact in every dtype, so that results are compared bit for bit and no tolerance can hide a fault.
UNARY = {"Abs": np.abs, "Neg": np.negative, "Relu": lambda x: np.maximum(x, 0), "Sign": np.sign}
FLOAT_UNARY = {"Floor": np.floor, "Ceil": np.ceil, "Round": np.rint, "Trunc": np.trunc}
BINARY = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Minimum": np.minimum, "Maximum": np.maximum}
INTEGER_BINARY = {
    "FloorDiv": np.floor_divide,
    "Remainder": np.remainder,
    "BitwiseAnd": np.bitwise_and,
    "BitwiseXor": np.bitwise_xor,
}
TESTS = {
    "Eq": np.equal,
    "Ne": np.not_equal,
    "Lt": np.less,
    "Le": np.less_equal,
    "Gt": np.greater,
    "Ge": np.greater_equal,
    "LogicalAnd": np.logical_and,
    "LogicalOr": np.logical_or,
}
FLOAT_TESTS = {"IsInf": np.isinf, "Isnan": np.isnan, "IsFinite": np.isfinite}
FOLDS = {"Max": np.max, "Min": np.min, "Sum": np.sum, "Any": np.any, "All": np.all, "ArgMax": np.argmax}


def dtype_of(name):
    return np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)


@dataclass
class Pair:
    """One value. `array` has a dimension for every axis, of size 1 where it is not among `axes`."""

    array: np.ndarray
    axes: tuple
    node: object

    @property
    def dtype(self):
        return self.array.dtype.name


class Recipe:
    """With `builder_class`, the graph is built too. `inputs` and `expected` are flat arrays."""

    def __init__(self, seed, builder_class=None, steps=14):
        self.random = random = np.random.default_rng(seed)
        self.shape = [MOST_ELEMENTS + 1]
        while math.prod(self.shape) > MOST_ELEMENTS:
            self.shape = [int(length) for length in random.choice(LENGTHS, random.integers(1, 5))]
        if random.random() < 0.2:
            self.shape = [int(random.integers(1, 4)), int(random.integers(3000, 9000))][:: self.pick([1, -1])]
        self.ub_bytes = self.pick([96, 128, 192]) * 1024
        self.cores = self.pick([1, 3, 40])
        symbolic = random.random() < 0.5
        sizes = [f"s{axis}" for axis in range(len(self.shape))] if symbolic else self.shape
        self.builder = builder_class and builder_class(f"random_{seed}", *sizes)
        self.inputs, self.expected = [], []
        self.pool = [self.load(self.pick(FLOATS + INTEGERS), list(range(len(self.shape))))]
        with np.errstate(all="ignore"):
            for _ in range(steps):
                self.pool.append(self.grow())
        for value in [self.pool[-1], *(self.pick(self.pool[1:]) for _ in range(3))]:
            self.store(value)

    def pick(self, choices):
        choices = list(choices)
        return choices[self.random.integers(len(choices))]

    def view(self, axes):
        """Strides and an offset: contiguous, or in another order, with gaps, or backwards."""
        plain = self.random.random() < 0.5
        order = list(axes) if plain else list(self.random.permutation(axes))
        strides, span = {}, 1
        for axis in reversed(order):
            strides[axis] = span if plain else span * self.pick([1, 1, 1, 2]) + self.pick([0, 0, 3])
            span = strides[axis] * self.shape[axis]
        offset = 0 if plain else self.pick([0, 1, 5])
        size = span + offset
        if axes and not plain and self.random.random() < 0.2:
            axis = self.pick(axes)
            offset, strides[axis] = offset + strides[axis] * (self.shape[axis] - 1), -strides[axis]
        grids = np.indices([length if axis in axes else 1 for axis, length in enumerate(self.shape)])
        positions = offset + sum(grids[axis] * strides.get(axis, 0) for axis in range(len(self.shape)))
        return (None if plain else [strides[axis] for axis in axes]), offset, positions, size

    def load(self, dtype, axes=None):
        if axes is None:
            axes = [axis for axis in range(len(self.shape)) if self.random.random() < 0.75]
        strides, offset, positions, size = self.view(axes)
        data = self.random.integers(-9, 10, size).astype(np.float32 if dtype in FLOATS else np.int64)
        if dtype in FLOATS:
            data /= 4
            data[self.random.random(size) < 0.002] = self.pick([np.inf, -np.inf, np.nan])
        elif self.random.random() < 0.3:
            data = self.random.integers(-(1 << 62), 1 << 62, size)
        self.inputs.append(data.astype(dtype_of(dtype)))
        node = self.builder and self.builder.load(dtype, axes, strides, offset)
        return Pair(self.inputs[-1][positions], tuple(axes), node)

    def store(self, value):
        if self.random.random() < 0.4:
            axes = tuple(int(axis) for axis in self.random.permutation(value.axes))
            value = self.apply("Transpose", value.array, value, axes=axes)
        strides, offset, positions, size = self.view(value.axes)
        expected = np.ma.masked_all(size, value.array.dtype)
        expected[positions] = value.array
        self.expected.append(expected)
        if self.builder:
            self.builder.store(value.node, strides, offset)

    def apply(self, op, array, *inputs, dtype=None, axes=None):
        dtype = dtype or inputs[-1].dtype
        axes = tuple(sorted({axis for value in inputs for axis in value.axes})) if axes is None else axes
        node = self.builder and self.builder.apply(
            op, *(value.node for value in inputs), dtype=dtype, axes=axes
        )
        return Pair(np.asarray(array).astype(dtype_of(dtype)), axes, node)

    def partner(self, value):
        alike = [other for other in self.pool if other.dtype == value.dtype and other is not value]
        choice = self.random.random()
        if choice < 0.25:
            number = self.pick([0, 1, 2, 3])
            array = np.full([1] * len(self.shape), number, value.array.dtype)
            return Pair(array, (), self.builder and self.builder.scalar(number, value.dtype))
        return self.pick(alike) if alike and choice < 0.7 else self.load(value.dtype)

    def grow(self):
        x = self.pick(self.pool[-3:])
        is_float = x.dtype in FLOATS
        kind = self.pick(["unary", "binary", "binary", "test", "select", "cast", "fold", "fold", "broadcast"])
        if kind == "unary":
            op, function = self.pick((UNARY | (FLOAT_UNARY if is_float else {})).items())
            return self.apply(op, function(x.array), x)
        if kind == "binary":
            op, function = self.pick((BINARY | ({} if is_float else INTEGER_BINARY)).items())
            a, b = (x, self.partner(x))[:: self.pick([1, 1, -1])]
            return self.apply(op, function(a.array, b.array), a, b)
        if kind == "test" and is_float and self.random.random() < 0.3:
            op, function = self.pick(FLOAT_TESTS.items())
            return self.apply(op, function(x.array), x, dtype="uint8")
        if kind in ("test", "select"):
            (op, function), other = self.pick(TESTS.items()), self.partner(x)
            holds = self.apply(op, function(x.array, other.array), x, other, dtype="uint8")
            a, b = (x, self.partner(x))[:: self.pick([1, -1])]
            return (
                holds
                if kind == "test"
                else self.apply("Where", np.where(holds.array, a.array, b.array), holds, a, b)
            )
        if kind == "cast":
            return self.cast(x)
        if kind == "broadcast":
            return self.apply(
                "Broadcast", np.broadcast_to(x.array, self.shape), x, axes=tuple(range(len(self.shape)))
            )
        folded = self.fold(x)
        if folded.dtype == x.dtype and self.random.random() < 0.6:
            self.pool.append(folded)
            return self.apply("Sub", x.array - folded.array, x, folded)
        return folded

    def cast(self, x):
        target = self.pick(FLOATS + INTEGERS)
        wide = x.array.astype(np.float64)
        # C leaves a float that an integer cannot hold undefined.
        if x.dtype in FLOATS and target in INTEGERS and not np.all((wide >= 0) & (wide < 127)):
            return self.apply("Abs", np.abs(x.array), x)
        return self.apply("Cast", x.array, x, dtype=target)

    def fold(self, x):
        if not x.axes:
            return x
        op, function = self.pick(FOLDS.items())
        count = 1 if op == "ArgMax" else self.random.integers(1, len(x.axes) + 1)
        over = tuple(int(axis) for axis in self.random.choice(x.axes, count, replace=False))
        array = x.array.astype(np.float64) if x.dtype in FLOATS else x.array
        if op == "Sum" and x.dtype in FLOATS:
            finite = array[np.isfinite(array)]
            # Only then is a sum in float32 the same in any order.
            if np.any(finite * 16 != np.rint(finite * 16)) or np.abs(finite).sum() >= 1 << 20:
                op, function = "Max", np.max
        result = function(array, axis=over[0] if op == "ArgMax" else over, keepdims=True)
        dtype = {"ArgMax": "int64", "Any": "uint8", "All": "uint8"}.get(op, x.dtype)
        return self.apply(op, result, x, dtype=dtype, axes=tuple(axis for axis in x.axes if axis not in over))


def write_random_case(folder, seed):
    """The case's script ignores the profile's UB and cores, so that small tensors need many tiles too."""
    recipe = Recipe(seed)
    tests = str(Path(__file__).parents[1])
    header = f"import sys\nsys.path.insert(0, {tests!r})\nfrom support.random_graphs import Recipe\n"
    files = {
        "gen_input.py": f"{header}def generate_inputs(shape):\n    return Recipe({seed}).inputs\n",
        "reference.py": f"{header}def compute_reference(*inputs):\n    return Recipe({seed}).expected\n",
        "input_ascir.py": f"""{header}
from devval.cases.kit.graphs import Builder, ascir, write_sources

def build(rows, columns):
    recipe = Recipe({seed}, Builder)
    ascir.utils.set_platform("2201", recipe.cores, recipe.ub_bytes)
    return recipe.builder

write_sources(build)
""",
    }
    inputs, outputs = (
        [{"dtype": array.dtype.name, "shape": [array.size]} for array in arrays]
        for arrays in (recipe.inputs, recipe.expected)
    )
    return fusion_case(folder, files, inputs=inputs, outputs=outputs, entry={"shapes": [recipe.shape]})
