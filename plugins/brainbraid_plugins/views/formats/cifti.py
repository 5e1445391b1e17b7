"""CIFTI-2 parcel files: connectivity (.pconn.nii) and time series (.ptseries.nii)."""

from pathlib import Path

import numpy as np

from brainbraid import InputError, Matrix, Regions, check_regions


def read_cifti(file: Path) -> Matrix:
    from nibabel import cifti2, load

    image = load(file)
    if not isinstance(image, cifti2.Cifti2Image):
        raise InputError("It is a brain image, not a CIFTI file of parcels. Parcellate it first.")
    check_regions(image.shape[-1])
    rows, columns = image.header.get_axis(0), image.header.get_axis(1)
    if not isinstance(columns, cifti2.ParcelsAxis):
        raise InputError("Its columns are not parcels. Give a .pconn.nii or .ptseries.nii file.")
    if isinstance(rows, cifti2.ParcelsAxis) and list(rows.name) != list(columns.name):
        raise InputError("Its rows and columns are different parcels, so it is not one connectome.")
    return Matrix(np.asarray(image.dataobj), Regions(tuple(map(str, columns.name))))
