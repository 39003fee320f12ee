"""One step of each of TensorFlow's optimizers. A step takes the op's operands, and gives the new state."""

from collections.abc import Callable

from irtool.values.lazy import Array, np

State = list[Array]


def _toward(average: Array, latest: Array, decay: Array) -> Array:
    return average + (latest - average) * (1 - decay)


def gradient_descent(var: Array, lr: Array, grad: Array) -> State:
    return [var - grad * lr]


def proximal_descent(var: Array, lr: Array, l1: Array, l2: Array, grad: Array) -> State:
    var = var - grad * lr
    return [(np.sign(var) * np.maximum(abs(var) - lr * l1, 0) if l1 > 0 else var) / (1 + l2 * lr)]


def momentum(var: Array, accum: Array, lr: Array, grad: Array, decay: Array, *, use_nesterov: bool) -> State:
    accum = accum * decay + grad
    return [var - (grad * lr + accum * decay * lr if use_nesterov else accum * lr), accum]


def keras_momentum(var: Array, accum: Array, lr: Array, grad: Array, decay: Array, *, use_nesterov: bool) -> State:
    accum = accum * decay - grad * lr
    return [var + (accum * decay - grad * lr if use_nesterov else accum), accum]


def adadelta(var: Array, accum: Array, updates: Array, lr: Array, rho: Array, epsilon: Array, grad: Array) -> State:
    accum = _toward(accum, grad * grad, rho)
    update = np.sqrt(updates + epsilon) / np.sqrt(accum + epsilon) * grad
    return [var - update * lr, accum, _toward(updates, update * update, rho)]


def adagrad_v2(var: Array, accum: Array, lr: Array, epsilon: Array, grad: Array, *, update_slots: bool) -> State:
    accum = accum + grad * grad if update_slots else accum
    return [var - grad * lr / (np.sqrt(accum) + epsilon), accum]


def adagrad(var: Array, accum: Array, lr: Array, grad: Array, *, update_slots: bool) -> State:
    return adagrad_v2(var, accum, lr, 0, grad, update_slots=update_slots)


def proximal_adagrad(var: Array, accum: Array, lr: Array, l1: Array, l2: Array, grad: Array) -> State:
    accum = accum + grad * grad
    return [*proximal_descent(var, lr / np.sqrt(accum), l1, l2, grad), accum]


def adagrad_dual_averaging(
    var: Array, sums: Array, squares: Array, grad: Array, lr: Array, l1: Array, l2: Array, step: Array
) -> State:
    sums, squares, step = sums + grad, squares + grad * grad, step.astype(var.dtype)
    shrunk = np.sign(sums) * np.maximum(abs(sums) - l1 * step, 0) if l1 > 0 else sums
    return [-lr * shrunk / (l2 * step * lr + np.sqrt(squares)), sums, squares]


def ftrl_v2(
    var: Array,
    accum: Array,
    linear: Array,
    grad: Array,
    lr: Array,
    l1: Array,
    l2: Array,
    shrinkage: Array,
    lr_power: Array,
    *,
    multiply_linear_by_lr: bool,
) -> State:
    factor, divisor = (lr, 1) if multiply_linear_by_lr else (1, lr)
    grown = accum + grad * grad
    before, after = accum**-lr_power, grown**-lr_power
    linear = linear + ((grad + 2 * shrinkage * var) * factor - (after - before) / divisor * var)
    shrunk = (l1 * factor * np.sign(linear) - linear) / (after / divisor + 2 * l2 * factor)
    return [np.where(abs(linear) > l1 * factor, shrunk, 0), grown, linear]


def ftrl(*operands: Array, multiply_linear_by_lr: bool) -> State:
    var, accum, linear, grad, lr, l1, l2, lr_power = operands
    return ftrl_v2(var, accum, linear, grad, lr, l1, l2, 0, lr_power, multiply_linear_by_lr=multiply_linear_by_lr)


def rms_prop(*operands: Array) -> State:
    var, squares, velocity, lr, rho, decay, epsilon, grad = operands
    squares = _toward(squares, grad * grad, rho)
    velocity = velocity * decay + grad * lr / np.sqrt(squares + epsilon)
    return [var - velocity, squares, velocity]


def centered_rms_prop(*operands: Array) -> State:
    var, mean, squares, velocity, lr, rho, decay, epsilon, grad = operands
    mean, squares = _toward(mean, grad, rho), _toward(squares, grad * grad, rho)
    velocity = velocity * decay + grad * lr / np.sqrt(squares - mean * mean + epsilon)
    return [var - velocity, mean, squares, velocity]


def adam(*operands: Array, use_nesterov: bool) -> State:
    var, m, v, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad = operands
    rate = lr * np.sqrt(1 - beta2_power) / (1 - beta1_power)
    m, v = _toward(m, grad, beta1), _toward(v, grad * grad, beta2)
    return [var - (_toward(m, grad, beta1) if use_nesterov else m) * rate / (np.sqrt(v) + epsilon), m, v]


def amsgrad(*operands: Array) -> State:
    var, m, v, greatest, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad = operands
    rate = lr * np.sqrt(1 - beta2_power) / (1 - beta1_power)
    m, v = _toward(m, grad, beta1), _toward(v, grad * grad, beta2)
    greatest = np.where(greatest < v, v, greatest)  # A new NaN does not replace it.
    return [var - m * rate / (np.sqrt(greatest) + epsilon), m, v, greatest]


def ada_max(*operands: Array) -> State:
    var, m, v, beta1_power, lr, beta1, beta2, epsilon, grad = operands
    m, v = _toward(m, grad, beta1), np.maximum(beta2 * v, abs(grad))
    return [var - lr / (1 - beta1_power) * (m / (v + epsilon)), m, v]


def add_sign(var: Array, m: Array, lr: Array, alpha: Array, sign_decay: Array, beta: Array, grad: Array) -> State:
    m = _toward(m, grad, beta)
    return [var - lr * (alpha + sign_decay * np.sign(grad) * np.sign(m)) * grad, m]


def power_sign(var: Array, m: Array, lr: Array, log_base: Array, sign_decay: Array, beta: Array, grad: Array) -> State:
    m = _toward(m, grad, beta)
    return [var - lr * np.exp(log_base * sign_decay * np.sign(grad) * np.sign(m)) * grad, m]


STEPS: dict[str, Callable[..., State]] = {
    "AdaMax": ada_max,
    "Adadelta": adadelta,
    "Adagrad": adagrad,
    "AdagradDA": adagrad_dual_averaging,
    "AdagradV2": adagrad_v2,
    "Adam": adam,
    "AdamWithAmsgrad": amsgrad,
    "AddSign": add_sign,
    "CenteredRMSProp": centered_rms_prop,
    "Ftrl": ftrl,
    "FtrlV2": ftrl_v2,
    "GradientDescent": gradient_descent,
    "KerasMomentum": keras_momentum,
    "Momentum": momentum,
    "PowerSign": power_sign,
    "ProximalAdagrad": proximal_adagrad,
    "ProximalGradientDescent": proximal_descent,
    "RMSProp": rms_prop,
}
