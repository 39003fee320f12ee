"""Advice to the operating system and the allocator, which keeps large runs quick and small."""

import mmap
from functools import cache

from irtool.values.lazy import np

_LARGEST_KEPT_BLOCK = 31 << 20  # Just below the most that glibc adapts to.


@cache
def keep_freed_blocks() -> None:
    """Stop glibc from returning each large temporary to the system, since fresh pages cost more than arithmetic.

    It keeps blocks up to the size of the largest that it has seen freed.
    """
    np.empty(_LARGEST_KEPT_BLOCK, np.uint8)


def release_pages(source: object) -> None:
    """If this is a mapped file, let its pages leave the process. Each comes back when it is next read."""
    if isinstance(source, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        source.madvise(mmap.MADV_DONTNEED)
