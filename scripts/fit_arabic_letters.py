"""Fit the letter model by which alignment compares Arabic script with ink. It needs torch beside churro-ds.

PYTHONPATH=benchmarks python scripts/fit_arabic_letters.py OCR_MODELS MODEL.json DATASET...

Each DATASET has pages with line polygons. A line must correlate better with its own text than with the page's others.
The model in the package was fitted on 36 pages of OpenITI/aocp_ms_eval and MehreenMehreen/ScribeArabic.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from alignment import is_on, read_pages
from torch import Tensor
from torch.nn.functional import cross_entropy, pad

from churro_ds.curation.page import Line
from churro_ds.ocr.alignment.page import views_of
from churro_ds.ocr.alignment.profiles import ARABIC_LETTERS, SAMPLES, arabic_forms, band_pass, measure_bands, resample
from churro_ds.ocr.files import locate_models
from churro_ds.ocr.scan_reader import Measurements, ScanReader

PROFILES, FORMS, EPOCHS = 5, 2 * len(ARABIC_LETTERS), 12
BAND_PASS = torch.tensor(band_pass(np.eye(SAMPLES)))
SHIFTS = torch.arange(-13, 14)
BENDS = (SHIFTS[:, None] - SHIFTS).abs()


def read_lines(dataset: Path, models: Path) -> Iterator[tuple[Tensor, Tensor]]:
    """For each page, its lines' letters padded with -1, and their bands from right to left."""
    for page, image in read_pages(dataset):
        if page.script != "Arab":
            continue
        reader = ScanReader(locate_models(models, offline=True), Measurements(image.size), image.copy)
        layout = next(views_of(reader, reader.detect_text(page.text).centrelines, page.text)).layout
        found = [(each, Line("", "", tuple(each.polygon().ravel()))) for each in layout.candidates]
        letters, bands = [], []
        for line in page.lines():
            on_it = [each for each, outline in found if len(line.text) >= 15 and is_on(outline, line)]
            if on_it:
                left, right = min(line.polygon[::2]), max(line.polygon[::2])
                best = min(on_it, key=lambda each: abs(each.left - left) + abs(each.right - right))
                letters.append(torch.tensor(arabic_forms(line.text)))
                bands.append(
                    resample(np.arange(len(best.columns) + 1.0), measure_bands(best.row)[:, best.columns[::-1]])
                )
        if len(letters) >= 5:
            yield torch.nn.utils.rnn.pad_sequence(letters, True, -1), torch.tensor(np.array(bands)).float()


def standardise(profiles: Tensor, weights: Tensor) -> Tensor:
    centred = profiles @ BAND_PASS
    return centred / (centred.std(2, keepdim=True) + 0.03) * (weights / weights.norm())[:, None]


def correlate(expected: Tensor, observed: Tensor) -> Tensor:
    """As `profiles.correlate`, with gradients."""
    seen = pad(observed, (13, 13)).unfold(2, 16, 1)[:, :, torch.arange(0, SAMPLES, 16)[:, None] + SHIFTS + 13]
    best = anchored = -0.015 * SHIFTS.abs()
    for gains in torch.einsum("ocwst,ecwt->weos", seen, expected.unflatten(2, (-1, 16)) / 16):
        best = ((best + gains)[..., None] - 0.03 * BENDS - 1e3 * (BENDS > 3)).amax(2)
    return (best + anchored).amax(2) / 10


def fit(pages: list[tuple[Tensor, Tensor]]) -> dict[str, Tensor]:
    torch.manual_seed(0)
    # At the start, two profiles are the ink above the line and on it, and the others are edges.
    mix, values, log_widths = torch.zeros(PROFILES, 24), torch.zeros(FORMS, 2, PROFILES), torch.zeros(FORMS)
    mix[0, 1:3] = mix[1, 3:5] = mix[2, 6:8] = mix[3, 9:11] = mix[4, 19:21] = 1.5
    values[2:, :, 1::3] = 1
    for letters, profiles, width in (("الطك", [0, 3], 0.7), ("رو", [2], 0.9), ("بتني", [], 0.7), (" ", [], 0.5)):
        for form in arabic_forms(letters):
            values[form, :, profiles], log_widths[form] = 1, np.log(width)
    weights = torch.full([PROFILES], 0.7)
    starts = [(each.requires_grad_(), each.detach().clone()) for each in (mix, values, log_widths)]
    groups = [{"params": [mix, values], "lr": 0.035}, {"params": [log_widths, weights.requires_grad_()], "lr": 0.015}]
    optimiser = torch.optim.Adam(groups)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, EPOCHS * len(pages))
    for letters, bands in (pages[each] for _ in range(EPOCHS) for each in torch.randperm(len(pages))):
        edges = pad((log_widths.exp()[letters] * (letters >= 0)).repeat_interleave(2, 1).cumsum(1), (1, 0))
        shares = ((SAMPLES * edges / edges[:, -1:])[..., None] - torch.arange(SAMPLES)).clamp(0, 1).diff(dim=1)
        expected = torch.einsum("nlc,nls->ncs", values[letters].flatten(1, 2), shares)
        scores = 20 * correlate(standardise(expected, weights), standardise(mix @ bands, weights))
        own = torch.arange(len(scores))
        loss = (cross_entropy(scores, own) + cross_entropy(scores.T, own)) / 2 - 0.05 * scores.diag().mean()
        loss += sum(
            cost * (now - start).square().sum() for cost, (now, start) in zip((0.01, 0.005, 0.03), starts, strict=True)
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    halves = torch.cat((log_widths.exp()[:, None, None].expand(-1, 2, 1) / 2, values), 2)
    return {"weights": weights, "mix": mix, "halves": halves}


if __name__ == "__main__":
    models, target, *datasets = map(Path, sys.argv[1:])
    fitted = fit([page for dataset in datasets for page in read_lines(dataset, models)])
    target.write_text(
        json.dumps({key: each.detach().double().round(decimals=3).tolist() for key, each in fitted.items()}) + "\n"
    )
