"""A shorthand for a code generator script. It uses only `autofuse.pyautofuse`, so the real one serves too."""

import argparse
import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autofuse.pyautofuse import Autofuser, AutofuserOptions, ascir

FILES = ("tiling.h", "host_impl.cpp", "device_impl.cpp")


@dataclass(frozen=True)
class Value:
    """A node, and the positions of the axes along which it varies, in the order of its layout."""

    node: Any
    axes: tuple[int, ...]


class Builder:
    """A graph over the given sizes. A size that is a name, such as `s0`, is only known at launch."""

    def __init__(self, name: str, *sizes: int | str) -> None:
        self.graph = ascir.HintGraph(name)
        self.sizes = [self.graph.create_size(s) if isinstance(s, str) else ascir.SizeExpr(s) for s in sizes]
        self._axes = [
            self.graph.create_axis(f"z{position}", size) for position, size in enumerate(self.sizes)
        ]
        self._counts: dict[str, int] = {}

    def load(
        self,
        dtype: str,
        axes: Sequence[int] | None = None,
        strides: Sequence[Any] | None = None,
        offset: Any = 0,
    ) -> Value:
        """The next input, by default contiguous over all axes."""
        data = self._node("Data", dtype)
        data.attr.ir_attr.index = self._counts["Data"] - 1
        load = self._node("Load", dtype)
        load.x = data.y
        load.attr.ir_attr.offset = offset
        return self._shaped(load, range(len(self._axes)) if axes is None else axes, strides)

    def scalar(self, value: float, dtype: str) -> Value:
        node = self._node("Scalar", dtype)
        node.attr.ir_attr.value = str(value)
        return Value(node, ())

    def apply(
        self,
        op: str,
        *inputs: Value,
        dtype: str | None = None,
        axes: Sequence[int] | None = None,
        **attributes: float,
    ) -> Value:
        """`axes` are the result's: fewer than the input's for a reduction, more for `Broadcast`."""
        node = self._node(op, dtype)
        ports = ["x"] if len(inputs) == 1 else [f"x{position + 1}" for position in range(len(inputs))]
        for port, source in zip(("x", "mask", "value") if op == "MaskedFill" else ports, inputs, strict=True):
            setattr(node, port, source.node.y)
        for name, value in attributes.items():
            setattr(node.attr.ir_attr, name, value)
        node.infer_dtype()
        widest_first = sorted(inputs, key=lambda source: -len(source.axes))
        joined = dict.fromkeys(axis for source in widest_first for axis in source.axes)
        return self._shaped(node, list(joined) if axes is None else axes)

    def store(self, value: Value, strides: Sequence[Any] | None = None, offset: Any = 0) -> None:
        """The next output, by default contiguous in the order of the value's axes."""
        store = self._node("Store", None)
        store.x = value.node.y
        store.attr.ir_attr.offset = offset
        store.y.dtype = value.node.y.dtype
        self._shaped(store, value.axes, strides)
        output = self._node("Output", None)
        output.x = store.y
        output.attr.ir_attr.index = self._counts["Output"] - 1
        output.y.dtype = value.node.y.dtype

    def _node(self, op: str, dtype: str | None) -> Any:
        self._counts[op] = self._counts.get(op, 0) + 1
        node = getattr(ascir.ops, op)(f"{op.lower()}_{self._counts[op] - 1}", self.graph)
        if dtype is not None:
            node.y.dtype = getattr(ascir.dtypes, dtype)
        return node

    def _shaped(self, node: Any, axes: Sequence[int], strides: Sequence[Any] | None = None) -> Value:
        """Every node lists all axes; along those that it lacks, it has size 1 and stride 0."""
        one, sizes = ascir.SizeExpr(1), [self.sizes[axis] for axis in axes]
        steps = strides or [math.prod(sizes[position + 1 :], start=one) for position in range(len(sizes))]
        layout = dict(zip(axes, zip(sizes, steps, strict=True), strict=True))
        present = iter(axes)
        order = [next(present) if axis in layout else axis for axis in range(len(self._axes))]
        node.attr.sched.axis = self._axes
        node.y.axis = [self._axes[axis] for axis in order]
        node.y.size, node.y.strides = map(
            list, zip(*(layout.get(axis, (one, 0)) for axis in order), strict=True)
        )
        return Value(node, tuple(axes))


def write_sources(build: Callable[[int, int], Builder]) -> None:
    """A script's main function: `build` gets `--rows` and `--cols`, and its graph's source is written."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--rows", type=int, required=True)
    parser.add_argument("--cols", type=int, required=True)
    parser.add_argument("--profile", type=Path, required=True)
    parser.add_argument("--output-dir", type=Path, required=True)
    options = parser.parse_args()
    chip = json.loads(options.profile.read_text(encoding="utf-8"))["ascir"]
    ascir.utils.set_platform(chip["platform"], chip["core_type"], chip["ub_size"])
    fuser = Autofuser(AutofuserOptions())
    sources = fuser.codegen(fuser.schedule(build(options.rows, options.cols).graph))
    options.output_dir.mkdir(parents=True, exist_ok=True)
    for name, text in zip(FILES, sources, strict=True):
        (options.output_dir / name).write_text(text, encoding="utf-8")
