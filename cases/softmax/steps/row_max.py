"""The first step alone: the largest element of each row."""

import os

from devval.cases.kit.graphs import Builder, write_sources


def build(rows: int, columns: int) -> Builder:
    graph = Builder("row_max_step", "s0", "s1")
    x = graph.apply("Cast", graph.load(os.environ.get("DEVVAL_DTYPE", "float32")), dtype="float32")
    graph.store(graph.apply("Max", x, axes=[0]))
    return graph


if __name__ == "__main__":
    write_sources(build)
