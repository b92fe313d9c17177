"""The third step alone: value where the mask is set, and x elsewhere."""

from devval.cases.kit.graphs import Builder, write_sources


def build(rows: int, columns: int) -> Builder:
    graph = Builder("masked_fill_step", "s0", "s1")
    x, mask, value = graph.load("float16"), graph.load("uint8"), graph.load("float16")
    graph.store(graph.apply("MaskedFill", x, mask, value, dtype="float16"))
    return graph


if __name__ == "__main__":
    write_sources(build)
