"""The third step alone: each row divided by its sum."""

import os

from devval.cases.kit.graphs import Builder, write_sources


def build(rows: int, columns: int) -> Builder:
    graph = Builder("normalize_step", "s0", "s1")
    powers = graph.load("float32")
    total = graph.apply("Broadcast", graph.load("float32", axes=[0]), axes=[0, 1])
    quotient = graph.apply("Div", powers, total)
    graph.store(graph.apply("Cast", quotient, dtype=os.environ.get("DEVVAL_DTYPE", "float32")))
    return graph


if __name__ == "__main__":
    write_sources(build)
