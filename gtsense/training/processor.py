"""What the processor can do. Only a private part of numpy tells, and this is our one use of those."""

from numpy._core._multiarray_umath import __cpu_features__


def has_bfloat16() -> bool:
    return bool(__cpu_features__.get("AVX512BF16"))
