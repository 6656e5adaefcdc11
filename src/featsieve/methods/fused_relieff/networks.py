"""The networks and their losses in JAX. Each function is written for one group and mapped.

Arrays have a leading axis of groups. Their shapes do not depend on the data, apart from the
padded number of classes, so each function is compiled once and then read from JAX's cache.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from platformdirs import user_cache_path

# A device array, or a NumPy array on its way to the device.
Array = Any

if jax.config.values["jax_compilation_cache_dir"] is None:
    jax.config.update("jax_compilation_cache_dir", str(user_cache_path("featsieve") / "jax"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


class Dense(NamedTuple):
    weights: Array
    bias: Array

    def __call__(self, values: Array) -> Array:
        return values @ self.weights + self.bias


class Classifier(NamedTuple):
    """Widens the code, passes it through a residual unit, and gives a score for each class."""

    entry: Dense
    inner: Dense
    outer: Dense
    scores: Dense


class Network(NamedTuple):
    """A sigmoid follows every layer of the encoder and of the decoder but the last."""

    encoder: tuple[Dense, ...]
    decoder: tuple[Dense, ...]
    classifier: Classifier


class Objective(NamedTuple):
    sparsity: float
    sparsity_weight: float
    reconstruction_weight: float
    learning_rate: float
    log_shares: Array  # of the classes, and far below zero for those that only pad


class Batch(NamedTuple):
    """Rows of all groups. The labels are one-hot, and the weights sum to 1."""

    inputs: Array
    labels: Array
    weights: Array


class Losses(NamedTuple):
    joint: Array
    gains: Array  # by how much the cross-entropy of each row is under that of the class shares


def _kl(hidden: Array, weights: Array, rho: float) -> Array:
    """How far the mean activation of each hidden unit is from `rho`, summed over the units."""
    mean = jnp.clip(weights @ hidden, 1e-5, 1 - 1e-5)
    return jnp.sum(rho * jnp.log(rho / mean) + (1 - rho) * jnp.log((1 - rho) / (1 - mean)))


def _class_scores(classifier: Classifier, code: Array) -> Array:
    hidden = classifier.entry(code)
    residual = classifier.outer(jax.nn.relu(classifier.inner(hidden)))
    return classifier.scores(jax.nn.relu(hidden + residual))


def _losses(network: Network, importance: Array, batch: Batch, objective: Objective) -> Losses:
    values, penalty = batch.inputs, 0.0
    for layer in network.encoder[:-1]:
        values = jax.nn.sigmoid(layer(values))
        penalty += _kl(values, batch.weights, objective.sparsity)
    values = code = network.encoder[-1](values)
    for layer in network.decoder[:-1]:
        values = jax.nn.sigmoid(layer(values))
    error = batch.weights @ jnp.square(network.decoder[-1](values) - batch.inputs) @ importance
    scores = _class_scores(network.classifier, code) + objective.log_shares
    entropy = -jnp.sum(batch.labels * jax.nn.log_softmax(scores), -1)
    w = objective.reconstruction_weight
    # In units of chance, as the error is, so that w means the same for any number of classes.
    confusion = batch.weights @ entropy / (-jnp.exp(objective.log_shares) @ objective.log_shares)
    joint = w * (error + objective.sparsity_weight * penalty) + (1 - w) * confusion
    return Losses(joint, -batch.labels @ objective.log_shares - entropy)


def _descend(
    loss: Callable[[Any, Any], Array], parameters: Any, state: Any, batches: Any, rate: float
) -> tuple[Any, Any]:
    """One step of Adam for each batch."""

    def step(carry: tuple[Any, Any], batch: Any) -> tuple[tuple[Any, Any], None]:
        parameters, state = carry
        updates, state = optax.adam(rate).update(jax.grad(loss)(parameters, batch), state)
        return (optax.apply_updates(parameters, updates), state), None

    return jax.lax.scan(step, (parameters, state), batches)[0]


@jax.jit
@partial(jax.vmap, in_axes=(0, 0, 0, 0, None))
def pretrain(
    pair: tuple[Dense, Dense],
    importance: Array,
    inputs: Array,
    targets: Array,
    objective: Objective,
) -> tuple[Dense, Dense]:
    """Train one sparse hidden layer, with the layer that undoes it, on a batch for each step."""

    def loss(pair: tuple[Dense, Dense], batch: tuple[Array, Array]) -> Array:
        hidden = jax.nn.sigmoid(pair[0](batch[0]))
        weights = jnp.full(len(hidden), 1 / len(hidden))
        error = weights @ jnp.square(pair[1](hidden) - batch[1]) @ importance
        return error + objective.sparsity_weight * _kl(hidden, weights, objective.sparsity)

    state = optax.adam(objective.learning_rate).init(pair)
    trained, _ = _descend(loss, pair, state, (inputs, targets), objective.learning_rate)
    return trained[0], trained[1]


@jax.jit
@jax.vmap
def fresh_state(network: Network) -> Any:
    return optax.adam(1.0).init(network)


@jax.jit
@partial(jax.vmap, in_axes=(0, 0, 0, Batch(0, None, None), Batch(0, None, None), None))
def tune(
    network: Network,
    state: Any,
    importance: Array,
    batches: Batch,
    held_out: Batch,
    objective: Objective,
) -> tuple[Network, Any, Losses]:
    """Train the whole network on a batch for each step, then score it on the held-out rows.

    `importance` weighs the squared error of each input.
    """

    def loss(network: Network, batch: Batch) -> Array:
        return _losses(network, importance, batch, objective).joint

    network, state = _descend(loss, network, state, batches, objective.learning_rate)
    return network, state, _losses(network, importance, held_out, objective)
