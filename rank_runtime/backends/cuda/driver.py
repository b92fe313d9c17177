"""The CUDA driver through NVIDIA's bindings, with every status checked in one place."""

from typing import Any

from devval.contracts.errors import CapabilityError, DeviceError

_NAME_BYTES = 256
_FAULT_HINT = "a kernel faulted; compute-sanitizer names the line"
_CAPTURE_HINT = "a captured step may only enqueue, on pe.stream or on streams that it forks and joins again"
_HINTS = {
    "ILLEGAL": _FAULT_HINT,
    "MISALIGNED": _FAULT_HINT,
    "LAUNCH_FAILED": _FAULT_HINT,
    "STREAM_CAPTURE": _CAPTURE_HINT,
    "OUT_OF_MEMORY": 'PEs that share a GPU share its memory too, and each takes "heap_bytes" of it',
}


class Driver:
    """An initialised driver that sees at least one GPU. `api` is the module, for its types and constants."""

    def __init__(self) -> None:
        try:
            from cuda.bindings import driver
        except ImportError as error:
            raise CapabilityError(
                "the CUDA backend needs NVIDIA's Python bindings: pip install cuda-bindings"
            ) from error
        self.api: Any = driver
        self.pe: int | None = None
        self._bound: Any = None
        try:
            (status,) = driver.cuInit(0)
        except (RuntimeError, OSError) as error:
            raise CapabilityError(
                "the CUDA backend needs an NVIDIA GPU, and this machine has no driver for one (libcuda.so.1)"
            ) from error
        self.device_count: int = 0 if status else self.call("cuDeviceGetCount")
        if not self.device_count:
            cause = f" ({status.name})" if status else ""
            raise CapabilityError(
                f"the CUDA backend needs an NVIDIA GPU, and the driver offers none{cause}; "
                "see nvidia-smi and CUDA_VISIBLE_DEVICES"
            )

    def call(self, function: str, *arguments: object) -> Any:
        """What the function gives besides its status: nothing, one value, or a list of them."""
        status, *results = getattr(self.api, function)(*arguments)
        if status:
            raise self.error(function, status)
        return results[0] if len(results) == 1 else results

    def error(self, function: str, status: Any) -> DeviceError:
        _, text = self.api.cuGetErrorString(status)
        where = "" if self.pe is None else f" on PE {self.pe}"
        hints = [f"; {hint}" for word, hint in _HINTS.items() if word in status.name]
        return DeviceError(
            f"{function} failed{where} with {status.name} ({(text or b'').decode()}){''.join(hints)}"
        )

    def device_name(self, ordinal: int) -> str:
        if not 0 <= ordinal < self.device_count:
            raise CapabilityError(f"there is no GPU {ordinal}: the driver sees {self.device_count}")
        name: bytes = self.call("cuDeviceGetName", _NAME_BYTES, self.call("cuDeviceGet", ordinal))
        return name.partition(b"\0")[0].decode().strip()

    def bind(self, ordinal: int) -> None:
        """Make the GPU's primary context current; it is the one that the kernels' own runtime uses."""
        device = self.call("cuDeviceGet", ordinal)
        context = self.call("cuDevicePrimaryCtxRetain", device)
        self.unbind()
        self._bound = device
        self.call("cuCtxSetCurrent", context)

    def unbind(self) -> None:
        device, self._bound = self._bound, None
        if device is not None:
            self.call("cuDevicePrimaryCtxRelease", device)
