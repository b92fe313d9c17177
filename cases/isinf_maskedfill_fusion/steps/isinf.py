"""The first step alone: where x is infinite."""

from devval.cases.kit.graphs import Builder, write_sources


def build(rows: int, columns: int) -> Builder:
    graph = Builder("isinf_step", "s0", "s1")
    graph.store(graph.apply("IsInf", graph.load("float16"), dtype="uint8"))
    return graph


if __name__ == "__main__":
    write_sources(build)
