"""Where x is infinite or the mask is set, take value. The sizes are symbolic, so one build serves all."""

from devval.cases.kit.graphs import Builder, write_sources


def build(rows: int, columns: int) -> Builder:
    graph = Builder("isinf_maskedfill_fusion", "s0", "s1")
    x, mask, value = graph.load("float16"), graph.load("uint8"), graph.load("float16")
    infinite = graph.apply("IsInf", x, dtype="uint8")
    replaced = graph.apply("LogicalOr", infinite, mask, dtype="uint8")
    graph.store(graph.apply("MaskedFill", x, replaced, value, dtype="float16"))
    return graph


if __name__ == "__main__":
    write_sources(build)
