import shutil
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from churro_ds.common.errors import ChurroError
from churro_ds.ocr.detection import Detector, load_detector
from churro_ds.ocr.files import DamagedModelError, ModelsUnavailableError, locate_models
from churro_ds.ocr.recognition import crop_line, load_stock
from support.drawn_pages import draw_page


def test_lines_are_found_and_read_across_the_bands_of_a_large_picture(ocr_models):
    page, picture = draw_page("models", lines=19)
    lines = sorted(load_detector(ocr_models / "det").detect(picture), key=lambda line: line.quad[1])
    assert len(lines) == 19
    recogniser = load_stock(ocr_models / "rec")
    [reading] = recogniser.read([crop_line(picture, lines[-1].quad)])
    assert reading.text == page.text.split("\n")[-1]


def _zero_the_middle(data):
    return data[: len(data) // 2] + bytes(400_000) + data[len(data) // 2 + 400_000 :]


@pytest.mark.parametrize(
    ("load", "name", "damage"),
    [
        (Detector, "det/inference.onnx", lambda data: data[:5_000_000]),
        (load_stock, "rec/inference.onnx", _zero_the_middle),
        (load_stock, "rec/inference.yml", lambda data: data[:3000]),
        (load_stock, "rec/inference.yml", lambda data: b""),
    ],
)
def test_a_damaged_file_is_refused(ocr_models, tmp_path, load, name, damage):
    folder = shutil.copytree(ocr_models / name[:3], tmp_path / name[:3])
    (tmp_path / name).write_bytes(damage((tmp_path / name).read_bytes()))
    with pytest.raises(DamagedModelError, match=str(folder)):
        load(folder)


def test_a_folder_without_the_models_says_what_it_lacks(tmp_path):
    with pytest.raises(ChurroError, match=r"lacks det/inference\.onnx"):
        locate_models(tmp_path, offline=True)


class _Hub(BaseHTTPRequestHandler):
    """Serves each file's own address as its content, while `is_open`."""

    def log_message(self, *arguments):
        pass

    def do_HEAD(self):
        self.server.asked.append(self.path)
        is_served = self.server.is_open and "/resolve/" in self.path
        self.send_response(200 if is_served else 403)
        self.send_header("Content-Length", len(self.path) * is_served)
        if is_served:
            self.send_header("X-Repo-Commit", self.path.split("/")[4])
            self.send_header("ETag", sha256(self.path.encode()).hexdigest())
        self.end_headers()
        return is_served

    def do_GET(self):
        self.wfile.write(self.path.encode() * self.do_HEAD())


def test_the_models_are_downloaded_once_at_their_pinned_revision(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Hub) as hub:
        hub.asked, hub.is_open, url = [], False, f"http://127.0.0.1:{hub.server_port}"
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        with pytest.raises(ModelsUnavailableError, match="offline"):
            locate_models(None, offline=True)
        assert not hub.asked
        with pytest.raises(ModelsUnavailableError, match="--ocr-models"):
            locate_models(None, offline=False)
        hub.is_open = True
        files = locate_models(None, offline=False)
        hub.shutdown()
    assert "PP-OCRv6_small_rec_onnx/resolve/b8f84f0" in files.paths[2].read_text()
    assert locate_models(None, offline=True) == files
