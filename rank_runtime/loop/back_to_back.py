"""`--back-to-back`: loops enqueued with no host sync between them, each through a slot of pinned memory."""

import ctypes
from collections import deque

import numpy as np

from devval.contracts.limits import LOOPS_IN_FLIGHT
from devval.contracts.wire import Activity
from devval.golden.oracle import Array
from devval.rank_runtime.api.context import RunContext
from devval.rank_runtime.api.tensors import Tensor
from devval.rank_runtime.backends.base import Device
from devval.rank_runtime.loop.graphs import Graph
from devval.rank_runtime.loop.verifier import Expectation
from devval.rank_runtime.loop.writes import write_before


class _Slot:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._stream = device.stream
        self._mirrors: dict[tuple[str, int], Array] = {}
        self.done = self._device.create_event()

    def mirror(self, role: str, tensor: Tensor) -> Array:
        """This slot's pinned host buffer for a tensor."""
        key = role, tensor.address
        if key not in self._mirrors:
            memory = (ctypes.c_uint8 * tensor.nbytes).from_address(
                self._device.allocate_pinned(tensor.nbytes)
            )
            self._mirrors[key] = np.frombuffer(memoryview(memory), tensor.dtype).reshape(tensor.shape)
        return self._mirrors[key]

    def write(self, tensor: Tensor, content: int | Array) -> None:
        """Enqueue filling the tensor with a byte, or copying an array to it."""
        if isinstance(content, int):
            self._device.fill_async(tensor.address, content, tensor.nbytes, self._stream)
        else:
            pinned = self.mirror("up", tensor)
            pinned[...] = content.reshape(tensor.shape)
            self._device.copy_async(
                tensor.address, pinned.ctypes.data, tensor.nbytes, "to_device", self._stream
            )


class Ring:
    """The host waits only for the loop whose slot it needs again, so the device always has work queued."""

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._free = [_Slot(context.device) for _ in range(LOOPS_IN_FLIGHT)]
        self._in_flight: deque[tuple[_Slot, Graph, Expectation]] = deque()
        self._last_loops: list[tuple[Graph, Expectation, list[Array]]] = []

    def enqueue(self, graph: Graph, expectation: Expectation) -> None:
        device = self._context.device
        if not self._free:
            self._verify_oldest()
        slot = self._free.pop()
        self._context.reporter.enter(Activity.ENQUEUING_THE_STEP, expectation.loop)
        write_before(graph.pe, expectation, slot.write, fresh_inputs=graph.fresh_inputs)
        graph.launch()
        for tensor in graph.pe.outputs:
            pinned = slot.mirror("down", tensor)
            device.copy_async(pinned.ctypes.data, tensor.address, tensor.nbytes, "to_host", device.stream)
        device.record(slot.done, device.stream)
        self._in_flight.append((slot, graph, expectation))

    def drain(self) -> None:
        while self._in_flight:
            self._verify_oldest()
        for graph, expectation, outputs in self._last_loops:
            graph.verifier.verify(expectation, outputs, idle=True)

    def _verify_oldest(self) -> None:
        slot, graph, expectation = self._in_flight.popleft()
        context = self._context
        context.reporter.enter(Activity.WAITING_FOR_THE_DEVICE, expectation.loop)
        context.device.host_wait(slot.done)
        context.reporter.enter(Activity.COMPARING)
        outputs = [slot.mirror("down", tensor) for tensor in graph.pe.outputs]
        for tensor, output, golden in zip(graph.pe.outputs, outputs, expectation.goldens, strict=True):
            context.device.check_output(tensor.name, output, golden)
        if expectation.graph_loop == context.run.loops + context.run.warmup - 1:
            # A variant inspects the device after its graph's last loop, which must wait until that is idle.
            self._last_loops.append((graph, expectation, outputs))
        else:
            graph.verifier.verify(expectation, outputs, idle=False)
        self._free.append(slot)
