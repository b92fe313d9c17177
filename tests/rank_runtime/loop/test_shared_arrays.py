"""Simulated PEs keep one copy of the large inputs and goldens that they have in common."""

import pytest

import devval
from devval.golden.sharing import SHARED_FROM_BYTES
from support.cli import write_case

ELEMENTS = SHARED_FROM_BYTES // 4 + 3
PES = 3

# Each PE notes which files hold its arrays, and tells the other scripts its number.
PROGRAM = """
    import os
    from pathlib import Path

    def build(pe):
        os.environ["OWN_PE"] = str(pe.rank)

        def step():
            mappings = [line.split() for line in Path("/proc/self/maps").read_text().splitlines()]
            inodes = [words[4] for words in mappings if "-input0-" in words[-2]]
            Path(pe.attrs["folder"], f"inputs{pe.rank}").write_text(" ".join(inodes))
            pe.copy(pe.outputs[0], pe.inputs[0])

        return step
    """
SAME_INPUTS = """
    import numpy as np

    def generate_inputs(shape):
        return np.arange(shape[0], dtype=np.int32)
    """


def run(tmp_path, change):
    reference = f"""
        import os
        import time

        def compute_reference(x, loop):
            y = x[0].copy()
            {change}
            return y
        """
    files = {"program.py": PROGRAM, "gen_input.py": SAME_INPUTS, "reference.py": reference}
    entry = {"pes": [PES], "shapes": [[ELEMENTS]]}
    case = write_case(tmp_path / "case", files, entry=entry, loops=2, attrs={"folder": str(tmp_path)})
    return devval.run(case, backend="sim", output_dir=tmp_path / "out", quiet=True).runs[0]


def test_all_pes_map_one_copy_of_the_inputs(tmp_path):
    result = run(tmp_path, "pass")

    assert result.checks.grid == [".."] * PES
    (inodes,) = {(tmp_path / f"inputs{pe}").read_text() for pe in range(PES)}
    assert inodes.isdigit()


@pytest.mark.parametrize("is_first", [False, True])
def test_a_golden_that_differs_on_one_pe_counts_on_that_pe_alone(tmp_path, is_first):
    differs = "(os.environ['OWN_PE'] == '1')"
    result = run(tmp_path, f"y[-1] += loop * {differs}; time.sleep(0.3 * ({differs} != {is_first}))")

    assert result.checks.grid == ["..", ".X", ".."]
    assert result.checks.first_failure.linear_index == ELEMENTS - 1
