"""Reports made by hand, for tests of what shows them."""

import statistics

from devval.contracts.report import STATUS_OF_EXIT, Report, RunReport

# Markup for rich, HTML, XML, a spreadsheet and a terminal, all at once.
HOSTILE = '=[bold]</script><img src=x onerror="window.broken=1">&amp;]]>\x1b]0;title\x07\x00\u202e中'


def make_run(pes=2, loops=3, wrong=(), **fields):
    """A simulated run whose checks pass, except for each `(pe, loop)` in `wrong`."""
    grid = [bytearray(b"." * loops) for _ in range(pes)]
    for pe, loop in wrong:
        grid[pe][loop] = ord("X")
    failures = [
        {"pe": pe, "loop": loop, "linear_index": 17, "actual": 1.5, "expected": 2.25, "mismatch_count": 1}
        for pe, loop in wrong[:100]
    ]
    code = fields.pop("exit_code", 5 if wrong else 0)
    checks = {
        "expected": pes * loops,
        "received": pes * loops,
        "failed": len(wrong),
        "first_failure": failures[0] if wrong else None,
        "failures": failures,
        "grid": [row.decode() for row in grid],
    }
    defaults = {
        "case_id": "ring",
        "label": f"fused-64-float32-{pes}pe",
        "variant": "fused",
        "shape": [64],
        "dtype": "float32",
        "stage_status": STATUS_OF_EXIT[code],
        "exit_code": code,
        "backend": "sim",
        "simulated": True,
        "checked": True,
        "soc_profile": "ascend950",
        "soc": "ascend950",
        "pes": pes,
        "loops": loops,
        "checks": checks,
        "ranks": [{"pe": pe} for pe in range(pes)],
        "rerun": f"devval run ring --pes {pes}",
    }
    return RunReport.model_validate(defaults | fields)


def timed(samples, **fields):
    """The `performance` of a run that took these times."""
    summaries = {"p50": statistics.median(samples), "mean": statistics.fmean(samples)}
    source = {"metric": "runner_wall_clock", "unit": "ms", "timing_source": "runner_wall_clock"}
    tails = dict.fromkeys(("p90", "p95", "p99"), max(samples))
    return {
        "actual": {"samples": list(samples), "repeat": len(samples)} | summaries | tails | source | fields
    }


def make_report(*runs, **fields):
    code = max((run.exit_code for run in runs), default=0)
    defaults = {
        "runs": runs,
        "exit_code": code,
        "stage_status": STATUS_OF_EXIT[code],
        "complete": True,
        "simulated": any(run.simulated for run in runs),
    }
    return Report.model_validate(defaults | fields)


def race_in(source, **fields):
    """A finding with a site at each of lines 2 and 4 of `source`, which it writes."""
    source.write_text("void put() {\n    put_nbi(heap, data);\n    signal(flag);\n    copy(out, heap);\n}\n")
    site = {"core": 3, "loop": 1, "buffer": "heap", "offset": 64, "length": 32, "file": str(source)}
    return {
        "kind": "data_race",
        "severity": "error",
        "message": "a read of heap is not ordered after a put to it",
        "hint": "call quiet before the signal",
        "count": 12,
        "sites": [
            site | {"pe": 0, "line": 2, "action": "put"},
            site | {"pe": 1, "line": 4, "action": "read"},
        ],
    } | fields
