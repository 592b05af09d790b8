"""The memory and time that a training will take, from the model's shape and the pages' lengths."""

from collections.abc import Sequence
from dataclasses import dataclass

from churro_ds.common.errors import ChurroError

GIB = 2**30
_STATE_BYTES = 16  # of a trained weight: itself, its gradient and Adam's two moments, in 32 bits
_FIXED_BYTES = 2 * GIB  # the runtime, and one chunk of the logits
_UTILISATION = 0.23  # of the speed of a bare matrix product, as measured on an H100


@dataclass(frozen=True)
class Tower:
    """The vision encoder or the language model."""

    weights: int
    layers: int
    width: int
    inner_width: int

    def count_activations(self, tokens: int) -> int:
        """With checkpointing: each layer's input, and the inside of one layer with its gradients."""
        return tokens * (self.layers * self.width + 2 * (8 * self.width + 4 * self.inner_width))

    def count_operations(self, tokens: int) -> int:
        """Of one forward pass. Attention is taken to see half the tokens."""
        return 2 * tokens * (self.weights + self.layers * self.width * tokens)


@dataclass(frozen=True)
class Shape:
    vision: Tower
    language: Tower
    trained_weights: int
    image_patches: int  # that the vision encoder sees on the largest page
    context: int  # the most tokens that the model takes

    @property
    def weights(self) -> int:
        return self.vision.weights + self.language.weights

    @property
    def is_adapter(self) -> bool:
        return self.trained_weights < self.weights


@dataclass(frozen=True)
class Machine:
    name: str
    free_bytes: int  # on one device
    devices: int
    shards: int  # the devices over which the weights and the optimiser are divided
    number_bytes: int  # 2 where it computes in bfloat16
    operations_per_second: float


@dataclass(frozen=True)
class Estimate:
    memory_bytes: int  # on each device
    disk_bytes: int
    seconds: float


def estimate_training(shape: Shape, machine: Machine, page_tokens: Sequence[int], epochs: int) -> Estimate:
    # Frozen weights are held in the type of the arithmetic, and trained ones get a copy in it.
    copies = shape.weights if shape.is_adapter or machine.number_bytes < 4 else 0
    state = _STATE_BYTES * shape.trained_weights + machine.number_bytes * copies
    activations = shape.vision.count_activations(shape.image_patches)
    activations += shape.language.count_activations(max(page_tokens))
    # Forward, forward again for checkpointing, and backward, which costs double where the weights need gradients.
    passes = 3 if shape.is_adapter else 4
    operations = sum(
        shape.vision.count_operations(shape.image_patches) + shape.language.count_operations(tokens)
        for tokens in page_tokens
    )
    return Estimate(
        memory_bytes=state // machine.shards + machine.number_bytes * activations + _FIXED_BYTES,
        # Two checkpoints are kept while a third is written, and a checkpoint has no gradients.
        disk_bytes=3 * (_STATE_BYTES - 4) * shape.trained_weights + 4 * shape.weights,
        seconds=epochs * passes * operations / (_UTILISATION * machine.operations_per_second * machine.devices),
    )


def describe_estimate(estimate: Estimate, machine: Machine) -> str:
    minutes = max(1, round(estimate.seconds / 60))
    duration = f"{minutes} min" if minutes < 120 else f"{minutes / 60:,.0f} h"
    return (
        f"Estimate for {machine.devices} x {machine.name}: {estimate.memory_bytes / GIB:.1f} GiB of memory on each "
        f"({machine.free_bytes / GIB:.1f} free), {estimate.disk_bytes / GIB:.1f} GiB of disk, and roughly {duration}."
    )


def check_memory(estimate: Estimate, shape: Shape, machine: Machine) -> None:
    if estimate.memory_bytes > machine.free_bytes:
        first = "a smaller --base" if shape.is_adapter else "--lora"
        raise ChurroError(
            f"The training needs about {estimate.memory_bytes / GIB:.1f} GiB on each device, and {machine.name} has "
            f"{machine.free_bytes / GIB:.1f} GiB free. Try {first}, or lower --max-patches or --max-tokens. "
            "--no-memory-check starts it all the same."
        )
