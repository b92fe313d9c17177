"""One PE's inputs and goldens, from a case's `gen_input.py` and `reference.py`."""

import copy
import math
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from devval.contracts.case import TensorSpec
from devval.contracts.dtypes import numpy_dtype
from devval.contracts.errors import CaseError
from devval.contracts.paths import inside
from devval.contracts.plan import CaseRun
from devval.contracts.shapes import Shape
from devval.golden.scripts import Hook, load_script, script_function
from devval.golden.sharing import shared
from devval.golden.tensors import from_torch, is_tensor, to_torch, torch_dtype, wants_torch

Array = NDArray[Any]

# Pairs that hold the same bytes: NumPy itself has no bfloat16, and chips store a bool as a uint8.
_SAME_BYTES = {("uint16", "bfloat16"), ("bool", "uint8"), ("uint8", "bool")}
_LOOP_KEYWORDS = ("loop", "graph_loop")


class Oracle:
    """Calls the case's scripts no more often than their keywords require.

    In an interleaved run each graph has its own, and `loops` are those in which that graph is executed.
    Oracles that are given the same `shared_as` keep one copy of the large arrays that they have in common.
    """

    def __init__(
        self, run: CaseRun, pe: int, loops: Sequence[int] | None = None, *, shared_as: str | None = None
    ) -> None:
        self._loops = loops
        self._shared_as = shared_as
        self._run = run
        self._pe = pe
        for module in run.script_modules:
            with suppress(ImportError):  # The script may not need it, and otherwise fails at its own line.
                import_module(module)
        generator = load_script(inside(run.case_dir, "gen_input.py"))
        reference = load_script(inside(run.case_dir, "reference.py"))
        self._generate = Hook(script_function(generator, "generate_inputs"), 1)
        self._reference = Hook(script_function(reference, "compute_reference"), len(run.case.inputs))
        self._check = Hook(script_function(reference, "check"), 2) if hasattr(reference, "check") else None
        self._generates_torch, self._refers_torch = wants_torch(generator), wants_torch(reference)
        self.fresh_inputs = not self._generate.keywords.isdisjoint(_LOOP_KEYWORDS)
        self.fresh_goldens = self.fresh_inputs or not self._reference.keywords.isdisjoint(_LOOP_KEYWORDS)
        self._pes = range(run.n_pes) if run.case.collective else [pe]
        self._generated: dict[int, list[Array]] = {}
        # Of each PE's inputs in the loop before: the array if the input is `inout`, and otherwise its shape.
        self._earlier: dict[int, list[Array | Shape]] = {}
        self._generated_loop = -1
        self._goldens: list[Array] | None = None
        self._arguments: list[Array | list[Array]] = []
        self._returns_sequence = self._reference_writes = False

    @property
    def has_check(self) -> bool:
        return self._check is not None

    @property
    def counts_all_loops(self) -> bool:
        """Whether the golden follows `loop`, though the inputs do not: perhaps it means `graph_loop`."""
        return self._reference.keywords.intersection(_LOOP_KEYWORDS) == {"loop"} and not self.fresh_inputs

    def graph_loop(self, loop: int) -> int:
        """How often this graph has been executed before that loop."""
        return loop if self._loops is None else bisect_left(self._loops, loop)

    def inputs(self, loop: int, pe: int | None = None) -> list[Array]:
        """A PE's inputs (by default this one's), contiguous and in their declared dtypes."""
        generated = self._everyone(loop)[self._pe if pe is None else pe]
        return [
            _detached(self._as_input(index, spec, array))
            for index, (spec, array) in enumerate(zip(self._run.case.inputs, generated, strict=True))
        ]

    def largest_input(self, index: int) -> int:
        """The most bytes that one input has on any PE."""
        return max(arrays[index].nbytes for arrays in self._everyone(0).values())

    def goldens(self, loop: int) -> list[Array]:
        """This PE's expected outputs; the same list again while nothing depends on the loop."""
        if self._goldens is None or self.fresh_goldens:
            result = self._call_reference(loop)
            self._returns_sequence = isinstance(result, list | tuple)
            arrays, specs = result if self._returns_sequence else [result], self._run.case.outputs
            if len(arrays) != len(specs):
                raise CaseError(f"compute_reference gave {len(arrays)} outputs; case.json has {len(specs)}")
            self._goldens = [
                _detached(self._as_golden(index, specs[index], array)) for index, array in enumerate(arrays)
            ]
            if "pe" not in self._reference.keywords:
                self._goldens = [
                    self._share(golden, f"golden{index}", loop) for index, golden in enumerate(self._goldens)
                ]
        return self._goldens

    def check(self, loop: int, actual: list[Array], expected: list[Array]) -> object:
        """What the case's own `check` returns; it gets copies, in the form that the reference has."""
        assert self._check is not None
        if self._refers_torch:
            sides = [to_torch(list(map(_equal_where_masked, actual, expected))), to_torch(expected)]
        else:
            sides = [[array.copy() for array in side] for side in (actual, expected)]
        arguments = [side if self._returns_sequence else side[0] for side in sides]
        result = self._check(*arguments, **self._keywords(self._pe, loop, for_torch=self._refers_torch))
        return from_torch(result, "check: its result")

    def _keywords(self, pe: int, loop: int, *, for_torch: bool) -> dict[str, Any]:
        run = self._run
        attrs = copy.deepcopy(run.attrs) if run.attrs else {}
        dtype = torch_dtype(run.dtype) if for_torch else numpy_dtype(run.dtype)
        loops = {"loop": loop, "graph_loop": self.graph_loop(loop)}
        return {"pe": pe, "n_pes": run.n_pes, "dtype": dtype, "attrs": attrs, **loops}

    def _share(self, array: Array, what: str, loop: int) -> Array:
        return shared(array, f"{self._shared_as}-{what}-{loop}") if self._shared_as else array

    def _everyone(self, loop: int) -> dict[int, list[Array]]:
        loop = loop if self.fresh_inputs else 0
        if loop != self._generated_loop:
            self._generate_everyone(loop)
            self._generated_loop = loop
        return self._generated

    def _generate_everyone(self, loop: int) -> None:
        """Every PE holds every PE's inputs, so the last loop's are dropped first, and each is held once."""
        specs = self._run.case.inputs
        self._earlier = {
            pe: [array if spec.inout else array.shape for spec, array in zip(specs, arrays, strict=True)]
            for pe, arrays in self._generated.items()
        }
        self._generated, self._arguments = {}, []
        common = None if "pe" in self._generate.keywords else self._generate_for(self._pe, loop)
        if not self._run.case.collective:
            self._generated[self._pe] = common or self._generate_for(self._pe, loop)
            self._arguments = list(self._generated[self._pe])
            return
        stacks = [_Stack(len(self._pes)) for _ in specs]
        for pe in self._pes:
            for stack, array in zip(stacks, common or self._generate_for(pe, loop), strict=True):
                stack.add(array)
        for index, every in enumerate(stack.result() for stack in stacks):
            self._arguments.append(
                every if isinstance(every, list) else self._share(every, f"input{index}", loop)
            )
        for pe in self._pes:
            self._generated[pe] = [
                every[pe] if isinstance(every, list) else every[pe, ...] for every in self._arguments
            ]

    def _generate_for(self, pe: int, loop: int) -> list[Array]:
        result = self._generate(self._run.shape, **self._keywords(pe, loop, for_torch=self._generates_torch))
        specs = self._run.case.inputs
        if result is None:
            raise CaseError("generate_inputs returned None; return a list of arrays")
        bare = (isinstance(result, np.ndarray) or is_tensor(result)) and (len(specs) == 1 or result.ndim == 0)
        arrays = [
            np.asarray(from_torch(array, f"generate_inputs: input {index}"))
            for index, array in enumerate([result] if bare else result)
        ]
        if len(arrays) != len(specs):
            raise CaseError(f"generate_inputs gave {len(arrays)} inputs; case.json has {len(specs)}")
        for index, earlier in enumerate(self._earlier.get(pe, ())):
            if isinstance(earlier, np.ndarray):
                arrays[index] = earlier
            elif arrays[index].shape != earlier:
                shapes = f"{arrays[index].shape} in loop {loop}, but {earlier} before"
                raise CaseError(f"input {index} has shape {shapes}; a captured graph cannot follow that")
        return arrays

    def _call_reference(self, loop: int) -> Any:
        """It gets read-only views. One that works in place trips over them once, and then gets copies."""
        self._everyone(loop)
        keywords = self._keywords(self._pe, loop, for_torch=self._refers_torch)
        if self._refers_torch:
            return self._reference(*map(to_torch, self._arguments), **keywords)
        if not self._reference_writes:
            with suppress(ValueError):
                return self._reference(*map(_read_only, self._arguments), **keywords)
            self._reference_writes = True
        return self._reference(*copy.deepcopy(self._arguments), **keywords)

    def _as_input(self, index: int, spec: TensorSpec, array: Array) -> Array:
        name = self._run.dtype_of(spec.dtype)
        dtype, what = numpy_dtype(name), f"generate_inputs: input {index}"
        if not self._run.variant_plan.raw_inputs:
            return _as_dtype(np.asarray(array, order="C"), name, what)
        # Upstream writes the array raw, so only its size in bytes has to agree.
        shape = self._run.shape_of(spec)
        if array.nbytes != math.prod(shape) * dtype.itemsize:
            raise CaseError(f"{what} is {array.dtype} {array.shape}, but case.json declares {name} {shape}")
        return np.ascontiguousarray(array).reshape(-1).view(dtype).reshape(shape)

    def _as_golden(self, index: int, spec: TensorSpec, value: object) -> Array:
        what, shape = f"compute_reference: output {index}", self._run.shape_of(spec)
        if value is None:
            raise CaseError(f"{what} is None; return an array")
        array = _as_dtype(np.asanyarray(from_torch(value, what)), self._run.dtype_of(spec.dtype), what)
        if array.shape != shape and not (array.size == 1 == math.prod(shape)):
            raise CaseError(f"{what} has shape {array.shape}, but case.json declares {shape}")
        return array.reshape(shape)


class _Stack:
    """One input of every PE: stacked in one array, or as a list if their shapes or dtypes differ."""

    def __init__(self, n_pes: int) -> None:
        self._n_pes = n_pes
        self._stacked: Array | None = None
        self._rows: list[Array] = []

    def add(self, array: Array) -> None:
        if not self._rows:
            self._stacked = np.empty((self._n_pes, *array.shape), array.dtype)
        elif (array.shape, array.dtype) != (self._rows[0].shape, self._rows[0].dtype):
            self._stacked = None
        if self._stacked is not None:
            self._stacked[len(self._rows)] = array
            array = self._stacked[len(self._rows), ...]
        self._rows.append(array)

    def result(self) -> Array | list[Array]:
        return self._rows if self._stacked is None else self._stacked


def _detached(array: Array) -> Array:
    """A copy, if the array is a small view that would keep every PE's inputs in memory for another loop."""
    owner = array
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    return array.copy() if owner.nbytes > 2 * array.nbytes else array


def _equal_where_masked(actual: Array, golden: Array) -> Array:
    """A tensor has no mask, so the elements that are not to be checked get the golden's values."""
    return np.where(np.ma.getmask(golden), np.ma.getdata(golden), actual)


def _read_only(argument: Array | list[Array]) -> object:
    if isinstance(argument, list):
        return list(map(_read_only, argument))
    view = argument.view()
    view.flags.writeable = False
    return view


def _as_dtype(array: Array, name: str, what: str) -> Array:
    dtype = numpy_dtype(name)
    if array.dtype == dtype:
        return array
    if (array.dtype.name, name) in _SAME_BYTES:
        return array.view(dtype) if name != "bool" else array != 0
    raise CaseError(f"{what} is {array.dtype}, but case.json declares {name}; convert it to that")
