"""Made-up digits in MNIST's file formats."""

import io
import struct

import numpy as np

from tests.digits.writing import ink_mask


def grey_digits(digits, side=28):
    masks = (ink_mask([digit], height=80, pen=10, margin=30, seed=seed) for seed, digit in enumerate(digits))
    return np.array([mask.resize((side, side)) for mask in masks])


def idx(array):
    code = {"u": 0x08, "f": 0x0D}[array.dtype.kind]
    return struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape) + array.tobytes()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()
