"""Running the kernels of tests/simulator/timing under `--estimate`, on a 910B1."""

from functools import cache

from support.cli import REPOSITORY, devval

SOURCE = REPOSITORY / "tests/simulator/timing/kernels.cpp"
CHIP = "ascend910b1"


def run_scenario(scenario, number=0, *flags, env=None):
    chip = () if "--profile" in flags else ("--soc-profile", CHIP)
    pes = 2 if scenario in ("peers", "engine") else 1
    arguments = scenario, number, "{pe}", "{n_pes}", "{ipport}"
    return devval("exec", "--estimate", *chip, "--pes", pes, *flags, SOURCE, "--", *arguments, env=env)


@cache
def passed_scenario(scenario, number=0, *flags):
    result = run_scenario(scenario, number, *flags)
    assert result.code == 0, result
    return result


def kernels_of(run, pe=0):
    return {kernel["name"]: kernel for kernel in run["estimate"]["kernels"] if kernel["pe"] == pe}
