"""`python -m devval` is the `devval` command."""

import sys

from devval.launcher.cli import main

sys.exit(main())
