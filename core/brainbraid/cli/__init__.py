"""The command line: a thin layer over the Python API. Commands import what they need only when they run."""

from brainbraid.cli.main import main

__all__ = ["main"]
