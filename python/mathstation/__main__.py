"""`python -m mathstation`."""

import sys

from mathstation.cli import main

if __name__ == "__main__":
    sys.exit(main())
