"""The fused graph. `devval graph` shows how it is lowered, and `--variant all` compares it with the steps."""

from devval.cases.kit.graphs import Builder, write_sources


def build(rows: int, columns: int) -> Builder:
    # Named sizes are given at launch, so one build serves every shape. rows and columns would fix them.
    graph = Builder("add_relu", "s0", "s1")
    x, residual = graph.load("float16"), graph.load("float16")
    graph.store(graph.apply("Relu", graph.apply("Add", x, residual)))
    return graph


if __name__ == "__main__":
    write_sources(build)
