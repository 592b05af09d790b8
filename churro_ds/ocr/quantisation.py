"""A faster form of PP-OCRv6's recogniser, derived from the makers' file on first use and kept in the user's cache."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct
from PIL import Image, ImageDraw

from churro_ds.common.cache_files import load_record, save_record
from churro_ds.common.code_versions import module_version
from churro_ds.common.digests import digest, digest_file
from churro_ds.common.errors import ChurroError
from churro_ds.ocr.files import SETTINGS_FILE, DamagedModelError, has_gpu_provider
from churro_ds.ocr.network import Floats, open_session, to_planes

if TYPE_CHECKING:
    from onnx import GraphProto, ModelProto, NodeProto

MEAN = SPREAD = (0.5, 0.5, 0.5)

_LEAST_WEIGHTS = 96 * 192  # in a smaller layer, quantising the input costs what the integers save
_CALIBRATION_TEXT = "The quick brown fox jumps over the lazy dog, 1848."
_CONTRIB = "com.microsoft"  # the domain of ONNX Runtime's own operators


class SplitNetwork(Struct, frozen=True):
    """The output layer is apart, so that a line need not pay for the letters that it plainly lacks."""

    encoder: bytes  # an ONNX graph that gives the features of each frame
    output_layer: bytes  # 32-bit floats: for each entry of the alphabet its weights, and last its bias


def load_split_network(path: Path, classes: int) -> SplitNetwork:
    from platformdirs import user_cache_path

    is_quantised = not has_gpu_provider()  # which lacks the integer operator
    key = digest(digest_file(path), classes, is_quantised, module_version(__name__))
    stored = user_cache_path("churro-ds") / "networks" / key
    with suppress(OSError):
        if network := load_record(stored, SplitNetwork):
            return network
    model = _simplify(path)
    output_layer = _cut_output_layer(model.graph, classes, path)
    if is_quantised:
        _quantise(model)
    network = SplitNetwork(_drop_unused(model).SerializeToString(), output_layer.tobytes())
    with suppress(OSError, ChurroError):  # a home folder that cannot be written costs each start half a second
        save_record(stored, network)
    return network


def _simplify(path: Path) -> "ModelProto":
    """In ONNX Runtime's form, so that it matters little which tool exported it."""
    import onnx

    with tempfile.TemporaryDirectory() as scratch:
        try:
            open_session(path, save_simplified=Path(scratch, path.name))
        except Exception as error:  # its errors share no narrower base
            raise DamagedModelError.from_error(path, error) from error
        model = onnx.load(Path(scratch, path.name))
    # The last pooling makes one row of three. With this it takes the two rows of a line that is 32 pixels high.
    del model.graph.value_info[:]
    model.graph.input[0].type.tensor_type.shape.dim[2].dim_param = "height"
    for node in model.graph.node:
        if node.op_type == "AveragePool" and _attributes(node)["kernel_shape"] == [3, 2]:
            changed = _attributes(node)
            changed.update(pads=[0, 0, 1, 0], count_include_pad=0, auto_pad="NOTSET")
            node.CopyFrom(onnx.helper.make_node(node.op_type, node.input, node.output, **changed))
    return model


def _attributes(node: "NodeProto") -> dict[str, Any]:
    from onnx.helper import get_attribute_value

    return {attribute.name: get_attribute_value(attribute) for attribute in node.attribute}


def _constants(graph: "GraphProto") -> dict[str, Floats]:
    from onnx.numpy_helper import to_array

    return {tensor.name: to_array(tensor) for tensor in graph.initializer}


def _cut_output_layer(graph: "GraphProto", classes: int, path: Path) -> Floats:
    from onnx.helper import make_empty_tensor_value_info

    layer = {name: array for name, array in _constants(graph).items() if array.shape[-1:] == (classes,)}
    if sorted(array.ndim for array in layer.values()) != [1, 2]:
        raise DamagedModelError(path, f"it does not fit the alphabet in {SETTINGS_FILE}")
    first = next(number for number, node in enumerate(graph.node) if layer.keys() & set(node.input))
    graph.output[0].CopyFrom(make_empty_tensor_value_info(graph.node[first].input[0]))
    del graph.node[first:]
    return np.vstack(sorted(layer.values(), key=lambda array: -array.ndim)).T


def _quantise(model: "ModelProto") -> None:
    """Turns the pointwise convolutions, which are most of the work, into products of 8-bit matrices."""
    from onnx.helper import make_empty_tensor_value_info, make_node
    from onnx.numpy_helper import from_array

    graph, constants = model.graph, _constants(model.graph)
    pointwise = [node for node in graph.node if _is_large_pointwise(node, constants)]
    graph.output.extend(make_empty_tensor_value_info(node.input[0]) for node in pointwise)
    _, *inputs = open_session(model.SerializeToString()).run(None, {graph.input[0].name: _draw_calibration_line()})
    del graph.output[1:]
    for node, seen in zip(pointwise, inputs, strict=True):
        if seen.shape[2] == 1:  # a layer after pooling has little to do
            continue
        name, exact = node.output[0], constants[node.input[1]][:, :, 0, 0].T
        weights, scales = round_weights(exact)
        # The inputs are far from centred, so rounding shifts each output, and the bias takes that back.
        bias = constants[node.input[2]] + seen.mean(axis=(0, 2, 3)) @ (exact - weights * scales)
        added = {f"{name}/weights": weights, f"{name}/scales": scales, f"{name}/bias": bias}
        graph.initializer.extend(from_array(array, key) for key, array in added.items())
        operands = [f"{name}/in", f"{name}/weights", f"{name}/scales", "", f"{name}/bias"]
        # ONNX Runtime cancels the transpositions between one such layer and the next, as long as it knows the ranks.
        place = [each.output[0] for each in graph.node].index(name)
        graph.node.insert(place, make_node("DynamicQuantizeMatMul", operands, [f"{name}/out"], domain=_CONTRIB))
        graph.node.insert(place, make_node("Transpose", node.input[:1], [f"{name}/in"], perm=(0, 2, 3, 1)))
        node.CopyFrom(make_node("Transpose", [f"{name}/out"], [name], perm=(0, 3, 1, 2)))


def _is_large_pointwise(node: "NodeProto", constants: dict[str, Floats]) -> bool:
    if node.op_type != "Conv" or len(node.input) < 3 or (weights := constants.get(node.input[1])) is None:
        return False
    given = _attributes(node)
    is_plain = given.get("group", 1) == max(given.get("strides", [1])) == 1 and not any(given.get("pads", ()))
    return is_plain and weights.shape[2:] == (1, 1) and weights.size >= _LEAST_WEIGHTS


def round_weights(weights: Floats) -> tuple[np.ndarray[Any, np.dtype[np.int8]], Floats]:
    """Integers, and a scale for each column.

    AVX2 adds the products of two neighbouring rows in 16 bits, so the sum of such weights must fit in 8 bits too.
    """
    padded = np.pad(weights, ((0, len(weights) % 2), (0, 0)))
    largest = np.abs([padded[::2], padded[1::2], padded[::2] + padded[1::2]]).max(axis=(0, 1))
    scales = np.maximum(largest, np.float32(1e-12)) / 127
    return np.round(weights / scales).astype(np.int8), scales


def _draw_calibration_line() -> Floats:
    image = Image.new("RGB", (900, 48), (225, 215, 195))
    ImageDraw.Draw(image).text((8, 24), _CALIBRATION_TEXT, (40, 35, 30), anchor="lm", font_size=36)
    return to_planes([np.asarray(image)], MEAN, SPREAD)


def _drop_unused(model: "ModelProto") -> "ModelProto":
    used = {name for node in model.graph.node for name in node.input}
    for tensor in [tensor for tensor in model.graph.initializer if tensor.name not in used]:
        model.graph.initializer.remove(tensor)
    return model
