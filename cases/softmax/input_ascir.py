"""The softmax of each row, computed in float32. With constant sizes, a row that fits in UB is read once."""

import os

from devval.cases.kit.graphs import Builder, write_sources


def build(rows: int, columns: int) -> Builder:
    dtype = os.environ.get("DEVVAL_DTYPE", "float32")
    graph = Builder("softmax", rows, columns)
    x = graph.apply("Cast", graph.load(dtype), dtype="float32")
    largest = graph.apply("Broadcast", graph.apply("Max", x, axes=[0]), axes=[0, 1])
    powers = graph.apply("Exp", graph.apply("Sub", x, largest))
    total = graph.apply("Broadcast", graph.apply("Sum", powers, axes=[0]), axes=[0, 1])
    graph.store(graph.apply("Cast", graph.apply("Div", powers, total), dtype=dtype))
    return graph


if __name__ == "__main__":
    write_sources(build)
