"""Runs the program and always exits 0. With STAND_IN_SANITIZER set, it reports an error."""

import os
import subprocess
import sys

subprocess.call(sys.argv[sys.argv.index("--") + 1 :], close_fds=False)
if os.environ.get("STAND_IN_SANITIZER"):
    print("====== ERROR: illegal write of size 224\n======    at 0x12c0c002ef00 on GM in add_kernel")
