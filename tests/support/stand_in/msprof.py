"""Behaves as msprof does, lost exit statuses included. Its raw data is the simulator's task records.

Every kernel is given a duration by its place in the profile, so that tests know the right figures: the nth
of a name takes `len(name) + n` microseconds. STAND_IN_MSPROF chooses a fault.
"""

import ctypes
import json
import os
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

FAULT = os.environ.get("STAND_IN_MSPROF", "")
EPOCH_US = 1_790_000_000_000_000
KINDS = {"kernel": "AI_VECTOR_CORE", "graph": "MODEL_EXECUTE"}
TASK_TIME = "Device_id,kernel_name,kernel_type,stream_id,task_id,task_time(us),task_start(us),task_stop(us)"
OP_SUMMARY = (
    "Device_id,Task ID,Stream ID,Op Name,Task Type,Task Start Time(us),Task Duration(us),Block Num,"
    "aic_mac_ratio,aiv_vec_ratio,aiv_scalar_ratio,aiv_mte2_ratio,aiv_mte3_ratio,aiv_icache_miss_rate"
)


def main(words):
    options = {}
    while words and words[0].startswith("--"):
        name, _, value = words.pop(0)[2:].partition("=")
        options[name] = value
    if set(options["output"]) & set("\"'\\%<>|&$;`\t\n"):
        print("[ERROR] Argument --output is invalid")
        return 255
    output = Path(options["output"])
    if options.get("export") == "on":
        return 255 if export(output) else 0
    return wrap([word for word in words if word], output)


def wrap(application, output):
    folder = output / "PROF_000001_20260102030405006_STANDINSTANDINAB"
    folder.mkdir()
    variables = {**os.environ, "PROFILER_SAMPLECONFIG": "{}", "DEVVAL_SIM_TASKS_FILE": str(folder / "raw")}
    status = subprocess.call(application, env=variables, close_fds=False)
    if not (folder / "raw").exists():
        folder.rmdir()
        return 255
    if status == 1:
        return 255
    if status:
        print("[WARN] An exception has occurred in process App")
    export(output)
    return 0


def export(output):
    """Gives whether the exporter failed."""
    if FAULT == "silent":
        return False
    if FAULT == "crash":
        print("[ERROR] the exporter ran out of memory")
        return True
    if FAULT == "sqlite":
        # As on a machine with no development package: only LD_LIBRARY_PATH can have the unversioned name.
        offered = [
            Path(folder, "libsqlite3.so") for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":")
        ]
        if not any(path.exists() and ctypes.CDLL(str(path)).sqlite3_libversion for path in offered):
            print("[ERROR] msprof_analysis.so: libsqlite3.so: cannot open shared object file")
            return False
    for folder in output.glob("PROF_*"):
        write_tables(folder)
    return False


def write_tables(folder):
    records = sorted(
        map(json.loads, (folder / "raw").read_text().splitlines()), key=lambda each: each["start_ns"]
    )
    if FAULT == "lost-row":
        records.remove([record for record in records if record["kind"] == "kernel"][-1])
    task_time, op_summary, seen = [TASK_TIME], [OP_SUMMARY], Counter()
    for index, record in enumerate(records):
        kind, name, start = KINDS.get(record["kind"], "MEMCPY_ASYNC"), record["name"], EPOCH_US + 1000 * index
        duration = len(name) + seen[name]
        seen[name] += 1
        stream, task = record["stream"], record["task_id"]
        shown = name if record["kind"] == "kernel" else "N/A"
        binary = shown if shown == "N/A" else f"{name}_0f3a"
        task_time.append(
            f"0,{binary},{kind},{stream},{task},{duration},{start}.125\t,{start + duration}.125\t"
        )
        if shown != "N/A":
            counters = f"{record['blocks']},0.0,0.1,0.2,0.6,0.3,0.004"
            op_summary.append(f"0,{task},{stream},{name},{kind},{start}.125\t,{duration},{counters}")
    for index in range(int(os.environ.get("STAND_IN_EXTRA_ROWS", 0))):
        task_time.append(f"0,N/A,EVENT_RECORD,99,{index},0.02,{EPOCH_US + index}.5\t,{EPOCH_US + index}.52\t")
    if padding := int(os.environ.get("STAND_IN_RAW_BYTES", 0)):
        (folder / "counters.data").write_bytes(
            random.Random(os.environ["SHMEM_CYCLE_PROF_PE"]).randbytes(padding)
        )
    tables = folder / "mindstudio_profiler_output"
    tables.mkdir(exist_ok=True)
    (tables / "task_time_20260102030506.csv").write_text("\n".join(task_time) + "\n")
    (tables / "op_summary_20260102030507.csv").write_text("\n".join(op_summary) + "\n")


sys.exit(main(sys.argv[1:]))
