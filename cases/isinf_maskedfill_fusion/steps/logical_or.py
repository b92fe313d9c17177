"""The second step alone: where either mask is set."""

from devval.cases.kit.graphs import Builder, write_sources


def build(rows: int, columns: int) -> Builder:
    graph = Builder("logical_or_step", "s0", "s1")
    graph.store(graph.apply("LogicalOr", graph.load("uint8"), graph.load("uint8"), dtype="uint8"))
    return graph


if __name__ == "__main__":
    write_sources(build)
