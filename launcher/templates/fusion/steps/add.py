"""The first unfused step: x + residual."""

from devval.cases.kit.graphs import Builder, write_sources


def build(rows: int, columns: int) -> Builder:
    graph = Builder("add_step", "s0", "s1")
    graph.store(graph.apply("Add", graph.load("float16"), graph.load("float16")))
    return graph


if __name__ == "__main__":
    write_sources(build)
