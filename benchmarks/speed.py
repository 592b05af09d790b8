"""The whole build beside the baseline script, the image codec's floor and pagexml-hf, on the same real scans."""

import argparse
import os
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measuring import HEADER, Built, Usage, build, machine, measure, report, through_each_door
from page_xml import write_page_xml
from PIL import Image

from churro_ds.curation.page import Page, Scan
from churro_ds.images.decoding import BOX, load_scan, prepare
from churro_ds.sources.acquisition.acquire import acquire
from churro_ds.sources.entries.registry import load_catalogue
from churro_ds.sources.pairing.claims import claim_of, pair_images
from churro_ds.sources.reading.discovery import find_documents, read_document

ROOT = Path(__file__).resolve().parents[1]
BASELINE_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff"}
PAGEXML_HF_PAGES = 50  # on all of them it would take longer than the other runs together
OTHER_FORMATS = {"tif": {"compression": "tiff_lzw"}, "png": {"compress_level": 1}}
OTHER_FORMAT_PAGES = 12
BUILDS = {"unaudited": "With `--audit off`", "audited": "`churro-ds build`", "aligned": "With plain text for XML"}

Sample = tuple[Page, Path, Path]
"""A page, its annotation file and its scan."""


def large_scans(mirror: Path | None) -> list[Sample]:
    """The CREMMA and HTRomance pages whose scan is over the box, from a mirror or else downloaded."""
    samples = []
    for name, entry in load_catalogue().items():
        if not name.startswith(("cremma", "htromance")) or (mirror and not (mirror / name).is_dir()):
            continue
        files = acquire(entry, ROOT / ".churro-ds-benchmark", mirror, offline=mirror is not None).tree.files
        locations = {file.path: Path(file.location) for file in files}
        results = (result for document in find_documents(entry, files) for result in read_document(entry, document))
        pages = [page for page in results if isinstance(page, Page)]
        scans = pair_images(entry, list(map(claim_of, pages)), files)
        for page in pages:
            scan = Path(getattr(scans[page.source_path], "location", ""))
            if scan.suffix.lower() in BASELINE_SUFFIXES and scan.stat().st_size:
                with Image.open(scan) as image:
                    if max(image.size) > BOX:
                        samples.append((page, locations[page.source_path], scan))
    return samples


def lay_out(samples: list[Sample], originals: Path, as_text: Path, as_page: Path) -> None:
    """Each annotation beside its scan, as the baseline needs; then as plain text, and as PAGE for pagexml-hf."""
    originals.mkdir()
    as_text.mkdir()
    (as_page / "page").mkdir(parents=True)
    for number, (page, annotation, scan) in enumerate(samples):
        stem = f"page{number:04}"
        shutil.copy(annotation, originals / f"{stem}.xml")
        image = Path(shutil.copy(scan, originals / f"{stem}{scan.suffix.lower()}"))
        (as_text / image.name).hardlink_to(image)
        (as_text / f"{stem}.txt").write_text(page.text, encoding="utf-8")
        if number < PAGEXML_HF_PAGES:
            (as_page / image.name).hardlink_to(image)
            write_page_xml(page, image.name, as_page / "page" / f"{stem}.xml")


def compare_with_baseline(pages: Path, as_text: Path, folder: Path, baseline: Path, rounds: int) -> Usage:
    """Reports the median of each run, and gives the first. They take turns, since any varies by a tenth in a minute."""
    builds: dict[str, list[Built]] = {name: [] for name in BUILDS}
    floors, scripts = [], []
    for _ in range(rounds):
        for name, built in builds.items():
            shutil.rmtree(folder / name, ignore_errors=True)
            os.sync()
            source = as_text if name == "aligned" else pages
            built.append(build(folder / name, source, audit="off" if name == "unaudited" else "on"))
            if name == "audited":
                scripts.append(measure(sys.executable, baseline, pages, "baseline.parquet", cwd=folder))
        floors.append(measure(sys.executable, baseline, pages, "--floor", cwd=folder))
    medians = {name: sorted(each, key=lambda run: run.usage.seconds)[rounds // 2] for name, each in builds.items()}
    for name, median in medians.items():
        report(f"{BUILDS[name]}, {median.kept} pages kept", median.usage)
    script = report("Baseline script", sorted(scripts, key=lambda usage: usage.seconds)[rounds // 2])
    floor = report("Codec floor", sorted(floors, key=lambda usage: usage.seconds)[rounds // 2])
    for name, median in medians.items():
        print(
            f"\n{BUILDS[name]}: {script.seconds / median.usage.seconds:.2f} times as fast as the baseline, at "
            f"{median.usage.cpu_seconds / floor.cpu_seconds:.2f} times the floor's CPU. By stage: {median.stages()}."
        )
    return medians["unaudited"].usage


def closeness_to_lanczos(scan: Path) -> float:
    """PSNR in dB between our resize and Pillow's Lanczos of the fully decoded scan, before encoding."""
    ours = prepare(scan.read_bytes(), Scan())[0]
    exact = load_scan(Scan(location=str(scan))).resize(ours.size, Image.Resampling.LANCZOS)
    error = np.mean((np.asarray(ours, np.float32) - np.asarray(exact, np.float32)) ** 2)
    return float(10 * np.log10(255**2 / max(error, 1e-6)))


def in_other_formats(samples: list[Sample], folder: Path, baseline: Path) -> Iterator[str]:
    """So few pages would measure little but the start, so it is the `images` stage that stands beside the floor."""
    for suffix, options in OTHER_FORMATS.items():
        pages = folder / f"pages-{suffix}"
        pages.mkdir()
        for number, (_, annotation, scan) in enumerate(samples):
            shutil.copy(annotation, pages / f"page{number:04}.xml")
            Image.open(scan).save(pages / f"page{number:04}.{suffix}", **options)
        ours = build(folder / suffix, pages).seconds["images"]
        floor = measure(sys.executable, baseline, pages, "--floor", cwd=folder).cpu_seconds
        yield f"On {len(samples)} scans saved as .{suffix}, `images` takes {ours:.1f} CPU s and the floor {floor:.1f}."
        shutil.rmtree(pages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", type=Path, help="holds the corpora; without it they are downloaded")
    parser.add_argument("--pages", type=int, default=425)
    parser.add_argument("--baseline", type=Path, default=ROOT.parent / "shared" / "bench" / "baseline.py")
    parser.add_argument("--pagexml-hf", default=shutil.which("pagexml-hf"), help="its command, if it is installed")
    parser.add_argument("--rounds", type=int, default=3, help="of the builds, the baseline and the floor")
    parser.add_argument("--brief", action="store_true", help="stop after those")
    arguments = parser.parse_args()
    baseline = arguments.baseline.resolve(strict=True)

    found = large_scans(arguments.mirror)
    samples = random.Random(0).sample(found, min(arguments.pages, len(found)))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pages, as_text, as_page = folder / "pages", folder / "as-text", folder / "as-page"
        lay_out(samples, pages, as_text, as_page)
        print(f"{len(samples)} of {len(found)} scans over {BOX} px; {machine()}\n\n{HEADER}", flush=True)
        ours = compare_with_baseline(pages, as_text, folder, baseline, arguments.rounds)
        if arguments.brief:
            return
        print(f"\n{HEADER}")
        report("Unchanged rebuild", build(folder / "unaudited", pages).usage)
        _, dagster = through_each_door(pages, folder)
        if arguments.pagexml_hf:
            command = arguments.pagexml_hf, as_page, "--local-only", "--output-dir", "pagexml-hf"
            environment = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "hub")}
            report(f"pagexml-hf, {PAGEXML_HF_PAGES} of the pages", measure(*command, cwd=folder, env=environment))
        formats = list(in_other_formats(samples[-OTHER_FORMAT_PAGES:], folder, baseline))

    print(f"\nDagster takes {dagster.seconds / ours.seconds:.2f} times as long as the command.")
    print(*formats, sep="\n")
    closeness = sorted(closeness_to_lanczos(scan) for _, _, scan in samples[:40])
    print(
        f"Against Lanczos, {len(closeness)} scans: worst {closeness[0]:.0f} dB, median {np.median(closeness):.0f} dB."
    )


if __name__ == "__main__":
    main()
