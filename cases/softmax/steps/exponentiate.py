"""The second step alone, with two outputs: exp(x - largest), and its sum over each row."""

import os

from devval.cases.kit.graphs import Builder, write_sources


def build(rows: int, columns: int) -> Builder:
    graph = Builder("exponentiate_step", "s0", "s1")
    x = graph.apply("Cast", graph.load(os.environ.get("DEVVAL_DTYPE", "float32")), dtype="float32")
    largest = graph.apply("Broadcast", graph.load("float32", axes=[0]), axes=[0, 1])
    powers = graph.apply("Exp", graph.apply("Sub", x, largest))
    graph.store(powers)
    graph.store(graph.apply("Sum", powers, axes=[0]))
    return graph


if __name__ == "__main__":
    write_sources(build)
