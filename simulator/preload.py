"""Importing this module makes the look-ups in the build cache that each worker would otherwise repeat.

The keeper imports it before it forks the workers. It starts no compiler.
"""

from devval.simulator.build import header_folders
from devval.simulator.runtime_build import find_runtime_library

header_folders()
find_runtime_library()
