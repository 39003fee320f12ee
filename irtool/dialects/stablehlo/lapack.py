"""The routines of LAPACK that JAX calls, with the operands and results of its old and new custom calls.

Each function takes one matrix of a batch. Its options are letters, as in LAPACK, and its last result is the status.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from irtool.values import Array, NoValues, np
from irtool.values.lazy import linalg

Routine = Callable[..., Sequence[Any]]
Shapes = Sequence[tuple[int, ...]]

_TARGET = re.compile(r"(?:lapack|blas)_[sdcz]([a-z]+3?)(_ffi)?")
_DID_NOT_CONVERGE = 1


def _each_matrix(routine: Routine, operands: Sequence[Array], shapes: Shapes, **options: Any) -> list[Array]:
    """`shapes` are those of the results. One that the routine gives as None is left as zeros."""
    batch = operands[0].shape[:-2] if routine is not gtsv else operands[0].shape[:-1]
    results: dict[int, Array] = {}
    for index in np.ndindex(*batch) if all(x.size for x in operands) else ():
        for place, outcome in enumerate(routine(*[x[index] if x.ndim else x for x in operands], **options)):
            if outcome is not None:
                if place not in results:
                    results[place] = np.zeros(shapes[place], np.asarray(outcome).dtype)
                results[place][index] = outcome
    return [results[place] if place in results else np.zeros(shape, np.int8) for place, shape in enumerate(shapes)]


def _lapack(name: str, a: Array, for_complex: str = "") -> Any:
    return linalg.get_lapack_funcs(for_complex if for_complex and a.dtype.kind == "c" else name, (a,))


def potrf(a: Array, *, uplo: str) -> Sequence[Any]:
    return [*_lapack("potrf", a)(a, lower=uplo == "L", clean=False)]


def trsm(a: Array, b: Array, alpha: Any = 1, *, side: str, uplo: str, trans_x: str, diag: str) -> Sequence[Any]:
    solve = linalg.get_blas_funcs("trsm", (a, b))
    return [solve(alpha, a, b, side=side == "R", lower=uplo == "L", trans_a="NTC".index(trans_x), diag=diag == "U")]


def getrf(a: Array) -> Sequence[Any]:
    factors, pivots, status = _lapack("getrf", a)(a)
    return factors, pivots + 1, status


def geqrf(a: Array) -> Sequence[Any]:
    return [*_lapack("geqrf", a)(a, _workspace(a))[:2]]


def geqp3(a: Array, leading: Array) -> Sequence[Any]:
    if leading.any():
        raise NoValues("with columns that must come first")
    return [*_lapack("geqp3", a)(a, _workspace(a))[:3]]


def orgqr(a: Array, scales: Array) -> Sequence[Any]:
    return [_lapack("orgqr", a, "ungqr")(a, scales, _workspace(a))[0]]


def ormqr(a: Array, scales: Array, c: Array, *, left: bool, transpose: bool) -> Sequence[Any]:
    operation = "N" if not transpose else "C" if a.dtype.kind == "c" else "T"
    return [
        _lapack("ormqr", a, "unmqr")("L" if left else "R", operation, a[:, : len(scales)], scales, c, _workspace(c))[0]
    ]


def _workspace(a: Array) -> int:
    """Enough for the algorithms that work in blocks."""
    return int(128 * (max(a.shape) + 64))


def syevd(a: Array, *, mode: str = "V", uplo: str) -> Sequence[Any]:
    eigenvalues, vectors, status = _lapack("syevd", a, "heevd")(a, compute_v=mode == "V", lower=uplo == "L")
    return vectors if mode == "V" else None, eigenvalues, status


def gesdd(a: Array, *, mode: str, driver: str = "gesdd") -> Sequence[Any]:
    """The first result is only a place to work in."""
    if not np.isfinite(a).all():  # LAPACK may not end, or may print a complaint.
        return None, None, None, None, _DID_NOT_CONVERGE
    u, sizes, vt, status = _lapack(driver, a)(a, compute_uv=mode != "N", full_matrices=mode == "A")
    return None, sizes, *((None, None) if mode == "N" else (u, vt)), status


def geev(a: Array, *, compute_left: str, compute_right: str) -> Sequence[Any]:
    """For a real matrix, the real and the imaginary parts of the eigenvalues are two results."""
    if not np.isfinite(a).all():
        return *[None] * (3 if a.dtype.kind == "c" else 4), _DID_NOT_CONVERGE
    *eigenvalues, left, right, status = _lapack("geev", a)(a, compute_left == "V", compute_right == "V", _workspace(a))
    sides = ((left, compute_left), (right, compute_right))
    return (
        *eigenvalues,
        *[_complex_vectors(x, eigenvalues[-1]) if wanted == "V" else None for x, wanted in sides],
        status,
    )


def _complex_vectors(vectors: Array, imaginary_parts: Array) -> Array:
    """LAPACK stores a conjugate pair of vectors as one real and one imaginary part."""
    if vectors.dtype.kind == "c":
        return vectors
    result, firsts = vectors + 0j, np.flatnonzero(imaginary_parts > 0)
    result[:, firsts] += 1j * vectors[:, firsts + 1]
    result[:, firsts + 1] = result[:, firsts].conj()
    return result


def gees(a: Array, *, mode: str, sort: str) -> Sequence[Any]:
    if sort != "N" or not np.isfinite(a).all():
        raise NoValues("with sorted eigenvalues, or a matrix that is not finite")
    form, count, *eigenvalues, vectors, _, status = _lapack("gees", a)(
        lambda *_: None, a, mode == "V", lwork=_workspace(a)
    )
    return form, vectors if mode == "V" else None, *eigenvalues, count, status


def gehrd(a: Array, *, low: int, high: int) -> Sequence[Any]:
    return [*_lapack("gehrd", a)(a, low - 1, high - 1, _workspace(a))]


def sytrd(a: Array, *, uplo: str) -> Sequence[Any]:
    return [*_lapack("sytrd", a, "hetrd")(a, lower=uplo == "L", lwork=_workspace(a))]


def gtsv(below: Array, diagonal: Array, above: Array, b: Array) -> Sequence[Any]:
    if len(diagonal) == 1:
        return None, None, None, b / diagonal, int(diagonal[0] == 0)
    return None, None, None, *_lapack("gtsv", b)(below[1:], diagonal, above[:-1], b)[-2:]


_ROUTINES: dict[str, Routine] = {
    **{
        each.__name__: each
        for each in (gees, geev, gehrd, geqp3, geqrf, gesdd, getrf, gtsv, orgqr, ormqr, potrf, syevd, sytrd, trsm)
    },
    "gesvd": partial(gesdd, driver="gesvd"),
    "heevd": syevd,
    "hetrd": sytrd,
    "ungqr": orgqr,
    "unmqr": ormqr,
}
_OF_XLA: dict[str, Routine] = {"ProductOfElementaryHouseholderReflectors": orgqr, "Qr": geqrf}
_NUMERIC_OPTIONS = ("high", "left", "low", "transpose")

Runner = Callable[[Sequence[Array], Shapes, Mapping[str, Any]], list[Array]]
"""Takes the operands, the shapes of the results, and the call's configuration."""


def routine_named(target: str) -> Runner | None:
    match = _TARGET.fullmatch(target)
    routine = _ROUTINES.get(match[1]) if match else _OF_XLA.get(target)
    return routine and partial(_run_old if match and not match[2] else _run, routine)


def _run(routine: Routine, operands: Sequence[Array], shapes: Shapes, configuration: Mapping[str, Any]) -> list[Array]:
    options = {name: value if name in _NUMERIC_OPTIONS else chr(value) for name, value in configuration.items()}
    return _each_matrix(routine, operands, shapes, **options)


def _run_old(routine: Routine, operands: Sequence[Array], shapes: Shapes, _: Mapping[str, Any]) -> list[Array]:
    """Until 2024, options and sizes were scalars before the operands, and further results were places to work in."""
    flags, arrays = [x.item() for x in operands if not x.ndim], [x for x in operands if x.ndim]
    options: dict[str, str] = {}
    unused = 0
    if routine in (potrf, syevd):
        options = {"uplo": "UL"[flags[0]]}
    elif routine is gesdd:
        options = {"mode": "SA"[flags[0]] if flags[1] else "N"}
    elif routine is trsm:
        options = {"side": "RL"[flags[0]], "uplo": "UL"[flags[1]], "trans_x": "NTC"[flags[2]], "diag": "NU"[flags[3]]}
        arrays.append(np.asarray(flags[-1]))
    elif routine is geev:
        options = {"compute_left": chr(flags[-2]), "compute_right": chr(flags[-1])}
        unused = 2 if arrays[0].dtype.kind == "c" else 3
    elif routine not in (geqrf, getrf, orgqr):
        raise NoValues("with this early form of the routine")
    return [*map(np.zeros, shapes[:unused]), *_each_matrix(routine, arrays, shapes[unused:], **options)]
