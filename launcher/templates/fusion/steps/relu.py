"""The second unfused step: the relu of the sum."""

from devval.cases.kit.graphs import Builder, write_sources


def build(rows: int, columns: int) -> Builder:
    graph = Builder("relu_step", "s0", "s1")
    graph.store(graph.apply("Relu", graph.load("float16")))
    return graph


if __name__ == "__main__":
    write_sources(build)
