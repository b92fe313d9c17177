"""Running generated kernels: from a code generator script to a launch, and from a mismatch to its cause."""
