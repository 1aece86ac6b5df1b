"""`python -m mutua` is the command."""

import sys

from mutua.cli import main

sys.exit(main())
