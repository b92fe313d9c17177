"""The emitter for NVIDIA GPUs: one kernel for each nest, behind the Autofuse ABI."""

from devval.compiler.lowering.cuda.expressions import NATIVE_OPS
from devval.compiler.lowering.cuda.sources import emit

__all__ = ["NATIVE_OPS", "emit"]
