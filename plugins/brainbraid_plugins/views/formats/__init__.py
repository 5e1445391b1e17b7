"""One file -> its numbers, with the region labels that it gives. A module a format."""

from pathlib import Path

from brainbraid import Matrix, check_file

from .arrays import ARRAY_SUFFIXES, read_array
from .cifti import read_cifti
from .graphml import read_graphml
from .text import read_grid


def read_numbers(file: Path, variable: str | None = None, square: bool = True) -> Matrix:
    """A file of any other name is delimited text. `square` says that rows are regions, as columns are."""
    check_file(file)
    name = file.name.lower()
    if name.endswith(ARRAY_SUFFIXES):
        return read_array(file, variable, square)
    if name.endswith((".nii", ".nii.gz")):
        return read_cifti(file)
    if name.endswith((".graphml", ".graphml.gz")):
        return read_graphml(file, variable)
    return read_grid(file, square)
