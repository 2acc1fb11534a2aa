"""`mathstation schema`."""

import argparse

from mathstation import _core


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The schema describes layout only. `mathstation verify` decides."


def run(options: argparse.Namespace) -> int:
    print(_core.schema())
    return 0
