"""Where random ops get their bits: from seeds, from a key and a counter, or from a variable."""

from irtool.opdefs.common_rules import fixed, scalar
from irtool.opdefs.parts import rule, values
from irtool.values import Array, NoValues, Runtime, fail_unless, np
from irtool.values.philox import Philox, from_seed, from_seed_pair, halves_of, joined
from irtool.values.sampling import BLOCKS_PER_SAMPLE
from irtool.values.state import variable_of

_PHILOX, _THREEFRY, AUTO_SELECT = 1, 2, 3
_STATE_LENGTH = 3

rule("StatelessRandomGetAlg")(scalar)
rule("StatelessRandomGetKeyCounter")(fixed("[2] -> [1] [2]"))
rule("StatelessRandomGetKeyCounterAlg")(fixed("[2] -> [1] [2] []"))
rule("RngReadAndSkip")(fixed("* [] [] -> [3]"))


def own_generator(runtime: Runtime, seed: int, seed2: int, blocks: int) -> Philox:
    """The generator of a stateful op, which goes on after these blocks when the op next runs."""
    if not seed and not seed2:
        return Philox(runtime.entropy(), 0)
    if runtime.is_compiled:
        raise NoValues("with a seed under XLA, which does not keep to it")
    state = runtime.own(lambda: [from_seed_pair(seed, seed2)])
    generator, state[0] = state[0], state[0].skipped(blocks)
    return generator


def any_generator(runtime: Runtime, seed: int, seed2: int) -> "np.random.Generator":
    """NumPy's generator, for an op whose exact numbers we cannot reproduce. With a seed, such an op has no values."""
    if seed or seed2:
        raise NoValues("with a seed")
    return np.random.default_rng(runtime.entropy())


def _check_algorithm(algorithm: int, runtime: Runtime) -> None:
    if algorithm == _THREEFRY and runtime.is_compiled:
        raise NoValues("with the algorithm ThreeFry")
    fail_unless(algorithm in (_PHILOX, AUTO_SELECT), f"Unsupported algorithm id: {algorithm}")


def keyed_generator(key: Array, counter: Array, algorithm: Array, runtime: Runtime) -> Philox:
    _check_algorithm(algorithm.item(), runtime)
    if counter.size < 2:
        raise NoValues("with a counter so short that the kernel reads past its end")
    return Philox(key.item(), joined(counter))


def stored_generator(handle: Array, algorithm: int, count: int, runtime: Runtime) -> Philox:
    """The generator in a variable, which is advanced past so many samples."""
    _check_algorithm(algorithm, runtime)
    variable = variable_of(handle)
    state = variable.read()
    is_state = state.dtype == np.int64 and state.ndim == 1 and state.size >= _STATE_LENGTH
    fail_unless(is_state, f"The state of a generator must be a vector of {_STATE_LENGTH} int64 or more")
    generator = Philox(int(state[2]) % 2**64, joined(state))
    advanced = generator.skipped(count * BLOCKS_PER_SAMPLE % 2**64)
    variable.assign(np.concatenate([halves_of(advanced.counter).view(np.int64), state[2:]]))
    return generator


@values("RngReadAndSkip")
def read_and_skip(handle: Array, algorithm: Array, count: Array, *, runtime: Runtime) -> Array:
    state = variable_of(handle).read()
    stored_generator(handle, algorithm.item(), count.item(), runtime)
    return state[:_STATE_LENGTH]


@values("RngSkip")
def skip(handle: Array, algorithm: Array, count: Array, *, runtime: Runtime) -> None:
    fail_unless(algorithm.shape == count.shape == (), "The algorithm and the count must be scalars")
    stored_generator(handle, algorithm.item(), count.item(), runtime)


@values("StatelessRandomGetKeyCounter")
def key_and_counter(seed: Array, *, runtime: Runtime) -> list[Array]:
    """It takes `runtime` only so that it is never folded: on a TPU it gives a different key and counter."""
    generator = from_seed(seed)
    return [np.array([generator.key], np.uint64), halves_of(generator.counter)]


values("StatelessRandomGetKeyCounterAlg")(lambda seed, *, runtime: [*key_and_counter(seed, runtime=runtime), _PHILOX])
values("StatelessRandomGetAlg")(lambda *, runtime: _PHILOX)
