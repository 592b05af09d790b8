import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from churro_ds.ocr import network, quantisation, recognisers, recognition
from churro_ds.ocr.detection import Detector
from churro_ds.ocr.files import locate_models
from churro_ds.ocr.quantisation import round_weights
from churro_ds.ocr.recognition import PaddleRecogniser, StockRecogniser, load_stock

CUDA = "CUDAExecutionProvider"


def draw_line(text, font=None, paper="white"):
    font = font or ImageFont.load_default(30)
    image = Image.new("RGB", (round(font.getlength(text)) + 16, 48), paper)
    ImageDraw.Draw(image).text((8, 24), text, "black", font, anchor="lm")
    return image


@pytest.fixture(scope="module")
def stock(ocr_models):
    return StockRecogniser(ocr_models / "rec")


@pytest.fixture(scope="module")
def makers(ocr_models):
    return PaddleRecogniser(ocr_models / "rec")


@given(st.integers(0, 1000), st.integers(1, 9))
def test_rounded_weights_are_near_and_cannot_overflow_in_pairs(seed, rows):
    exact = np.random.default_rng(seed).standard_normal((rows, 4)).astype(np.float32) * np.float32([1, 9, 1e-4, 0])
    weights, scales = round_weights(exact)
    assert (np.abs(weights * scales - exact) <= 0.501 * scales).all()
    assert 255 * np.abs(np.add.reduceat(weights.astype(int), range(0, rows, 2))).max() < 2**15


def test_the_quantised_network_gives_nearly_the_makers_probabilities(stock, makers):
    line = draw_line("Bought of Mr. Wilkins, 3 yards at 7s", paper="tan").reduce(3)
    found = stock.find_probabilities(line)
    label_of = {letter: label for label, letter in enumerate(makers.alphabet)}
    exact = makers.find_probabilities(line)[:, [label_of[letter] for letter in stock.alphabet[: found.shape[1]]]]
    assert found.shape[1] < len(stock.alphabet) / 4
    assert np.median(np.abs(np.log(found / exact))[exact > 1e-5]) < 0.2


def test_a_graph_that_cannot_be_made_faster_runs_as_it_is(ocr_models, monkeypatch):
    assert type(load_stock(ocr_models / "rec")) is StockRecogniser
    monkeypatch.setattr(recognition, "load_split_network", lambda *_: next(iter(())))
    assert load_stock(ocr_models / "rec").read_quickly([draw_line("London")])[0].text == "London"


def test_a_quick_reading_takes_a_small_image_and_keeps_letters_and_spaces(stock, monkeypatch):
    text = "Bought of Mr. Wilkins, 3 yards at 7s"
    line, sizes, run = draw_line(text, paper="tan"), [], stock._network.run
    monkeypatch.setattr(stock._network, "run", lambda images: sizes.append(images[0].size / 3) or run(images))
    assert [each.text for each in stock.read_quickly([line, Image.new("L", (1, 1))])] == [text, ""]
    assert sizes[0] <= line.width * line.height * 2 / 3


@pytest.mark.parametrize(("font_size", "tries"), [(60, 1), (20, 2)])
def test_the_detector_looks_closer_only_at_small_type(ocr_models, monkeypatch, font_size, tries):
    image, detector, sizes = Image.new("L", (2000, 2500), "white"), Detector(ocr_models / "det"), []
    text = "\n".join(["Bought of Mr. Wilkins, three yards of cloth"] * 12)
    ImageDraw.Draw(image).text((200, 200), text, font_size=font_size, spacing=font_size // 2)
    monkeypatch.setattr(detector, "detect", lambda *given: sizes.append(given) or Detector.detect(detector, *given))
    assert (len(detector.detect_quickly(image)), len(sizes)) == (12, tries)


def test_a_rare_han_character_is_read_among_latin_letters(stock):
    try:
        font = ImageFont.truetype("wqy-microhei.ttc", 34)
    except OSError:
        pytest.skip("needs the font WenQuanYi Micro Hei")
    assert "鬱" in stock.alphabet[5000:]
    assert "鬱" in stock.read([draw_line("the word 鬱 is", font)])[0].text


def test_the_derived_network_is_kept_and_needs_no_cache(stock, ocr_models, tmp_path, monkeypatch):
    path, classes = ocr_models / "rec" / "inference.onnx", len(stock.alphabet)
    with monkeypatch.context() as patch:
        patch.delattr(quantisation, "_simplify")
        kept = quantisation.load_split_network(path, classes)
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert quantisation.load_split_network(path, classes) == kept


@pytest.fixture
def gpu(monkeypatch):
    """A stand-in for the CUDA provider, which computes on the CPU and lacks the integer operator, as CUDA does."""

    class Session(onnxruntime.InferenceSession):
        batches, can_load, is_full = [], True, False

        def __init__(self, graph, options, providers):
            self.is_cuda = providers[0][0] == CUDA
            if self.is_cuda:
                assert b"DynamicQuantizeMatMul" not in graph
                if not self.can_load:
                    print("EP Error")
                    raise RuntimeError("CUDA failure 100: no CUDA-capable device is detected")
            super().__init__(graph, options, providers=["CPUExecutionProvider"])

        def get_providers(self):
            return [CUDA] * self.is_cuda + super().get_providers()

        def run(self, names, inputs):
            if self.is_cuda:
                if self.is_full:
                    raise RuntimeError("Failed to allocate memory for requested buffer")
                self.batches.append(len(inputs["x"]))
            return super().run(names, inputs)

    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    for module in (network, quantisation, recognisers, recognition):
        monkeypatch.setattr(module, "has_gpu_provider", lambda: True)
    return Session


TEXTS = ["Anno 1710", "London", "Anno 1845"]


def test_a_gpu_takes_lines_in_batches_and_a_full_one_gives_way_to_the_cpu(gpu, ocr_models):
    recogniser, lines = StockRecogniser(ocr_models / "rec"), list(map(draw_line, TEXTS))
    readings = recogniser.read(lines)
    assert [reading.text for reading in readings] == TEXTS
    assert gpu.batches[-2:] == [2, 1]
    gpu.is_full = True
    assert [each.confidence for each in recogniser.read(lines)] == pytest.approx([each.confidence for each in readings])


def test_a_gpu_provider_that_cannot_load_is_passed_over_in_silence(gpu, ocr_models, capfd):
    gpu.can_load = False
    assert StockRecogniser(ocr_models / "rec").read([draw_line("London")])[0].text == "London"
    assert capfd.readouterr() == ("", "")


def test_readings_with_and_without_the_gpu_provider_are_stored_apart(ocr_models, request):
    files = locate_models(ocr_models, offline=True)
    without = recognisers.stock_model(files).version
    request.getfixturevalue("gpu")
    assert recognisers.stock_model(files).version != without
