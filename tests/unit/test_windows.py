"""Windows and convolutions, against sums written out element by element."""

import numpy as np
import pytest

from irtool.values import NoValues, convolution
from irtool.values.windows import Window, chosen_places, pooled, summed_back, windows_of


def drawn(seed):
    random = np.random.default_rng(seed)
    rank = seed % 3

    def numbers(least, most):
        return random.integers(least, most + 1, rank).tolist()

    window = Window(numbers(1, 6), numbers(1, 3), numbers(-1, 5), numbers(-1, 5), numbers(1, 2), numbers(1, 2))
    return random, numbers(0, 7), window


def sources(window, shape, place):
    """Each place within the window that holds an element of the tensor, and the index of that element."""
    for within in np.ndindex(*window.sizes):
        spread = np.multiply(place, window.strides) + np.multiply(within, window.dilations) - window.low
        index, gap = np.divmod(spread.astype(int), np.array(window.base_dilations, int))
        if not gap.any() and (index >= 0).all() and (index < shape).all():
            yield within, tuple(index)


@pytest.mark.parametrize("seed", range(30))
def test_pooling_and_its_transpose(seed):
    random, shape, window = drawn(seed)
    x = np.asarray(random.integers(1, 99, shape))
    sums, chosen = pooled(np.add, x, window, 0), chosen_places(np.greater_equal, x, window)
    for place in np.ndindex(*window.counts(shape)):
        indices = [index for _, index in sources(window, shape, place)]
        assert sums[place] == sum(x[index] for index in indices)
        assert chosen[place] == (np.ravel_multi_index(max(indices, key=x.item), shape) if indices else -1)
    windows = windows_of(x, window)
    weights = np.asarray(random.integers(9, size=windows.shape))
    assert (summed_back(weights, window, shape) * x).sum() == (weights * windows).sum()


@pytest.mark.parametrize("seed", range(30))
def test_convolution(seed, monkeypatch):
    monkeypatch.setattr(convolution, "_BLOCK_ELEMENTS", 1)
    monkeypatch.setattr(convolution, "_MIN_BLOCK_ROWS", 5)
    random, shape, window = drawn(seed)
    groups, depth, each = random.integers(1, 3, 3).tolist()
    x, kernel = (
        random.normal(size=(2, *shape, groups * depth)),
        random.normal(size=(*window.sizes, depth, groups * each)),
    )
    expected = np.zeros((2, *window.counts(shape), groups, each))
    for place in np.ndindex(*window.counts(shape)):
        for within, index in sources(window, shape, place):
            parts = x[(slice(None), *index)].reshape(2, groups, depth), kernel[within].reshape(depth, groups, each)
            expected[(slice(None), *place)] += np.einsum("bgd,dge->bge", *parts)
    found = convolution.convolve(x, kernel, window, groups)
    np.testing.assert_allclose(found.reshape(expected.shape), expected, atol=1e-9)


@pytest.mark.parametrize("size", [2**21, 2**40])
def test_a_huge_window_is_refused(size):
    with pytest.raises(NoValues):
        chosen_places(np.greater_equal, np.ones(1), Window.of([size], low=[size]))
