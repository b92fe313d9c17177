"""The checker's memory over 10,000 replays of a small allGather, and what 64 checked PEs cost."""

import mmap

from allgather_latency import simulate

BYTES = 4096
MIB_PER_PAGE = mmap.PAGESIZE / (1 << 20)


def main() -> None:
    for pes, before, after in ((4, 1_000, 10_000), (64, 8, 16)):
        worst = max(simulate(pes, BYTES, before, after - before), key=lambda result: result["pages_after"])
        early, late = (worst[key] * MIB_PER_PAGE for key in ("pages_before", "pages_after"))
        print(
            f"{pes} PEs: {early:.1f} MiB resident after {before:,} loops, {late:.1f} MiB after {after:,}: "
            f"{late / early:.2f}x (target: flat); {worst['seconds'] * 1e3:.2f} ms a loop"
        )


if __name__ == "__main__":
    main()
