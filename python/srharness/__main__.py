"""`python -m srharness`."""

import sys

from srharness.cli import main

if __name__ == "__main__":
    sys.exit(main())
