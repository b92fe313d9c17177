"""Checks of what every machine needs: a compiler, a cache, shared memory and MPI."""

import mmap
import os
import re
import socket
import sys
import tempfile
from pathlib import Path

from devval.contracts.errors import BuildError
from devval.launcher.doctor.diagnosis import Fault, probe
from devval.launcher.joining.mpirun import OVERSUBSCRIBE, mpirun_command
from devval.system.cache import cache_root
from devval.toolchain.clang import HOW_TO_INSTALL, OLDEST_VERSION, Clang
from devval.toolchain.gxx import Gxx
from devval.toolchain.instrumentation import instrumentation

# Eight PEs with the default heap. It is address space only: the heaps are sparse.
SHARED_BYTES = 8 << 30

_COMPILER_REMEDY = "install g++ 11 or later, or set CXX"
_COMPILER_TEST = """
#include <optional>
#if defined(__clang__) || __GNUC__ < 11
#error "this is not g++ 11 or later"
#endif
"""
_CLANG_TEST = f"""
#include <optional>
#if __clang_major__ < {OLDEST_VERSION}
#error "this is not clang {OLDEST_VERSION} or later"
#endif
"""
_MPI_TEST = (
    "from mpi4py import MPI; import os; "
    "os.write(1, f'ranks={MPI.COMM_WORLD.size} of {MPI.get_vendor()[0]};'.encode())"
)


def check_compiler() -> str:
    compiler = Gxx.find()
    try:
        _compile(compiler, _COMPILER_TEST)
        version = compiler.run(["-dumpfullversion"]).decode().strip()
    except BuildError as error:
        raise Fault(f"{compiler.command[0]} cannot build the simulator: {error}", _COMPILER_REMEDY) from error
    return f"{compiler.command[0]} {version}"


def check_clang() -> str:
    compiler = Clang.find()
    try:
        _compile(compiler, _CLANG_TEST)
        version = compiler.run(["-dumpversion"]).decode().strip()
    except BuildError as error:
        raise Fault(f"{compiler.command[0]} cannot build kernels: {error}", HOW_TO_INSTALL) from error
    return f"{compiler.command[0]} {version}, for sources such as CATLASS that g++ refuses"


def _compile(compiler: Gxx, text: str) -> None:
    flags = [*instrumentation(compiler).flags, "-std=c++17", "-x", "c++", "-c", "-", "-o", os.devnull]
    compiler.run(flags, text=text.encode())


def check_cache() -> str:
    root = cache_root()
    remedy = "set DEVVAL_CACHE_DIR to a writable folder from which programs may run"
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError as error:
        raise Fault(f"cannot write to {root}: {error.strerror}", remedy) from error
    if os.statvfs(root).f_flag & os.ST_NOEXEC:
        raise Fault(f"{root} is on a file system mounted noexec", remedy)
    return str(root)


def check_shared_memory() -> str:
    """The simulator's heaps are one memfd, which its PEs pass over an abstract socket."""
    try:
        with os.fdopen(os.memfd_create("devval-doctor"), "r+b") as file:
            file.truncate(SHARED_BYTES)
            with mmap.mmap(file.fileno(), SHARED_BYTES) as heaps:
                heaps[-1] = 1
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind("")
    except OSError as error:
        raise Fault(
            f"cannot share {SHARED_BYTES >> 30} GiB of address space between processes: {error.strerror}",
            "raise `ulimit -v` and `ulimit -f`, and let the container use memfd_create and Unix sockets",
        ) from error
    return f"{SHARED_BYTES >> 30} GiB mapped from a memfd; /dev/shm is not needed"


def check_mpi() -> str:
    """Start two real ranks: an mpirun and an MPI library that do not match still work with one."""
    mpirun = mpirun_command()
    status, output = probe([*mpirun, "-n", "2", sys.executable, "-c", _MPI_TEST], OVERSUBSCRIBE)
    answers = re.findall(r"ranks=(\d+) of ([^;]*);", output)
    if status or not answers:
        raise Fault(
            f"{mpirun[0]} could not start two ranks: {output[-300:]}",
            "install devval's `mpich` extra, or Open MPI; only --launcher mpirun and devval-rank need it",
        )
    if [size for size, _ in answers] != ["2", "2"]:
        raise Fault(
            f"{mpirun[0]} does not match the MPI library ({answers[0][1]}): each rank believes it is alone",
            "set DEVVAL_MPIRUN to that library's mpirun, or MPI4PY_LIBMPI to this mpirun's libmpi.so",
        )
    return f"{Path(mpirun[0])} starts ranks of {answers[0][1]}"
