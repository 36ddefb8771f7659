"""Detect the CPU's features. This is the only file that uses a private part of numpy."""

from numpy._core._multiarray_umath import __cpu_features__


def has_bfloat16() -> bool:
    return bool(__cpu_features__.get("AVX512BF16"))
