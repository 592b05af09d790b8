"""The workspace's finished images. They are keyed by the scan's content, so that no scan is ever decoded twice."""

import io
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace
from PIL import Image

from churro_ds.common.cache_files import load_record, save_record
from churro_ds.common.code_versions import module_version
from churro_ds.common.digests import digest, digest_bytes
from churro_ds.common.errors import ChurroError
from churro_ds.common.progress import tally
from churro_ds.common.storage import open_location, to_path, write_atomically
from churro_ds.common.workspace import Workspace
from churro_ds.curation.errors import PageError
from churro_ds.curation.page import FittedImage, Page, Scan
from churro_ds.images.decoding import encode_rotated, prepare, read_scan, to_grey_or_rgb, upright_size, without_metadata

# Decoding every scan again is the costliest thing that a build can do, and these cannot change a pixel.
NO_EFFECT_ON_PIXELS = ("churro_ds.common", "churro_ds.curation.page", "churro_ds.curation.errors")


class Decoder:
    """Holds a page's decoded image while the runner takes that page through its stages, so that it is decoded once."""

    def __init__(self) -> None:
        self._decoded: dict[str, Image.Image] = {}  # by the digest of its bytes

    def keep(self, image: FittedImage, decoded: Image.Image) -> None:
        self._decoded = {image.digest: decoded}

    def load(self, page: Page) -> Image.Image:
        """A copy, so that no stage can change what another sees."""
        return self.borrow(page).copy()

    def borrow(self, page: Page) -> Image.Image:
        """The image itself, for a caller that leaves it unchanged."""
        if not (page.image and page.image.digest in self._decoded):
            decoded = picture_of(page)
            assert page.image is not None
            self.keep(page.image, decoded)
        return self._decoded[page.image.digest]


class _StoredImage(Struct, array_like=True):
    scan_size: tuple[int, int]
    image: FittedImage


def fit_scan(scan: Scan, workspace: Workspace, decoder: Decoder | None = None) -> tuple[Scan, FittedImage]:
    """The scan with its digest and upright size, and the image that the dataset holds for it."""
    data = read_scan(scan)
    name = _digest_of(data, scan)
    stem = image_stem(replace(scan, digest=name), workspace)
    known = load_record(stem, _StoredImage)
    if known is None:
        known = _decode(data, scan, stem, decoder)
        save_record(stem, known)
    width, height = known.scan_size
    location = known.image.location and str(stem.with_suffix(f".{known.image.extension}"))  # the workspace may move
    return replace(scan, digest=name, width=width, height=height), replace(known.image, location=location)


def rotate_image(page: Page, rotation: int, workspace: Workspace) -> FittedImage:
    """The page's image, rotated anticlockwise by so many degrees."""
    assert page.scan is not None and page.image is not None
    image = prepare(read_unchanged(page.scan), page.scan)[0]  # from the scan itself, so it is compressed only once
    extension = "png" if page.image.extension == "png" else "jpg"
    path = image_stem(page.scan, workspace).with_suffix(f".turned-{rotation}.{extension}")
    return _describe(*encode_rotated(image, rotation, extension), extension, path)


def read_image(page: Page) -> bytes:
    """The bytes of a page's row. A cached image that is damaged or gone is made again."""
    assert page.scan is not None and page.image is not None, "the `images` stage has not run yet"
    if not page.image.location:
        data = read_unchanged(page.scan)
        return data if digest_bytes(data) == page.image.digest else without_metadata(data, page.scan)
    try:
        with open_location(page.image.location) as file:
            data = file.read()
    except OSError:
        data = b""
    if digest_bytes(data) != page.image.digest:
        image, data, _ = prepare(read_unchanged(page.scan), page.scan)
        if page.scan.turn:
            _, data = encode_rotated(image, page.scan.turn, page.image.extension)
        write_atomically(to_path(page.image.location), data)
    return data


def picture_of(page: Page) -> Image.Image:
    """The page's image, in grey or RGB, decoded anew. A stage spares that work by taking the parameter `image`."""
    if page.image is None:
        raise ChurroError("the page has no image yet. A stage that needs it must come after `images`.")
    return to_grey_or_rgb(Image.open(io.BytesIO(read_image(page))))


def read_unchanged(scan: Scan) -> bytes:
    try:
        data = read_scan(scan)
    except PageError as error:
        raise ChurroError(f"{error.detail}. It was there when its corpus was built: build that again.") from error
    if _digest_of(data, scan) != scan.digest:
        raise ChurroError(f"{scan.location} has changed since its corpus was built. Build again.")
    return data


def images_folder(workspace: Workspace) -> Path:
    return workspace.images / module_version(__name__, NO_EFFECT_ON_PIXELS)[:12]


def image_stem(scan: Scan, workspace: Workspace) -> Path:
    """All that is made from one scan lies under this name, and is pruned with it."""
    return images_folder(workspace) / f"{scan.digest[:2]}/{scan.digest}"


def _digest_of(data: bytes, scan: Scan) -> str:
    return digest(digest_bytes(data), scan.frame, *filter(None, [scan.declared_turn, scan.mask]))


def _describe(image: Image.Image, data: bytes, extension: str, path: Path | None) -> FittedImage:
    from churro_ds.similarity.fingerprints import scan_fingerprint

    if path:
        write_atomically(path, data)
    return FittedImage(
        digest=digest_bytes(data),
        extension=extension,
        location=str(path or ""),
        size=len(data),
        width=image.width,
        height=image.height,
        fingerprint=scan_fingerprint(image),
    )


def _decode(original: bytes, scan: Scan, stem: Path, decoder: Decoder | None) -> _StoredImage:
    decoded, data, extension = prepare(original, scan)
    tally("decoding")
    scan_size = upright_size(original, scan)
    is_own = data is original or (decoded.size == scan_size and data == without_metadata(original, scan))
    image = _describe(decoded, data, extension, None if is_own else stem.with_suffix(f".{extension}"))
    if decoder:
        decoder.keep(image, decoded)
    return _StoredImage(scan_size, image)
