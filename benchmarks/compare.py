"""The comparer beside `numpy.testing.assert_allclose`, on 16 Mi float16 elements."""

import time
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np

from devval.contracts.case import Tolerance
from devval.golden.compare import compare
from devval.golden.poison import choose_poison

ELEMENTS = 16 << 20
TOLERANCE = Tolerance(atol=1e-3, rtol=1e-3)
MEMORY_TARGET_MIB = 32


def best_seconds(work: Callable[[], object], repeat: int, number: int = 1) -> float:
    return min(timeit.repeat(work, timer=time.process_time, repeat=repeat, number=number)) / number


def extra_mib(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / (1 << 20)


def main() -> None:
    golden = np.random.default_rng(0).uniform(-10, 10, ELEMENTS).astype(np.float16)
    # Flipping the lowest bit moves every element by one step, so that nothing can be skipped as equal.
    close = (golden.view(np.uint16) ^ 1).view(np.float16)
    for name, actual, target in (("equal", golden.copy(), 50), ("close", close, 8)):
        ours = partial(compare, actual, golden, TOLERANCE)
        assert ours().passed
        theirs = partial(np.testing.assert_allclose, actual, golden, TOLERANCE.rtol, TOLERANCE.atol)
        seconds, baseline = best_seconds(ours, 5), best_seconds(theirs, 2)
        print(
            f"{name}: {seconds * 1e3:.1f} ms against {baseline * 1e3:.0f} ms, "
            f"{baseline / seconds:.1f}x faster (target {target}x), "
            f"{extra_mib(ours):.1f} MiB extra (target under {MEMORY_TARGET_MIB})"
        )
    small = partial(compare, golden[:256].copy(), golden[:256], TOLERANCE)
    print(f"256 equal elements: {best_seconds(small, 5, 10_000) * 1e6:.1f} us")
    print(f"choosing poison: {best_seconds(partial(choose_poison, golden, TOLERANCE), 5) * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
