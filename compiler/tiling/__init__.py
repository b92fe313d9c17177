"""Operator projects: building and calling the host's tiling function, and generating the kernel's launch."""

from pathlib import Path

# What an operator's kernel needs beside its toolchain's own headers, on any backend.
KERNEL_INCLUDE = Path(__file__).resolve().parent / "include" / "kernel"
# The host's tiling API under the vendor's header names. It needs no library.
HOST_INCLUDE = KERNEL_INCLUDE.with_name("host")
INCLUDE_FOLDERS = (HOST_INCLUDE, KERNEL_INCLUDE)
