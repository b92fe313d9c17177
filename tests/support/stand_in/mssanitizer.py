"""Runs the program and always exits 0.

With STAND_IN_SANITIZER set it reports an error, but like the real one only in a program built for it.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

application = sys.argv[sys.argv.index("--") + 1 :]
program = Path(json.loads(Path(application[-1]).read_text())["command"][0])
subprocess.call(application, close_fds=False)
if os.environ.get("STAND_IN_SANITIZER") and program.read_bytes().endswith(b"instrumented"):
    print("====== ERROR: illegal write of size 224\n======    at 0x12c0c002ef00 on GM in add_kernel")
