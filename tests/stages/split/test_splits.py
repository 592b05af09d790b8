import random

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from churro_ds.common.errors import ChurroError
from churro_ds.curation import split_history as stored
from churro_ds.curation.candidates import Duplicate
from churro_ds.curation.split_history import History
from churro_ds.similarity.passages import FoldedTexts
from churro_ds.similarity.shingles import fold
from churro_ds.stages.split.assign import assign_splits
from churro_ds.stages.split.leaks import find_contained
from support.candidates import Pages, form, ideographs, papers_groups, prose, real_pairs, with_noise

FEW = {"dev_pages": 5, "test_pages": 5}


def pages_in(split, name):
    return sorted(page for page, assigned in split.assignments.items() if assigned == name)


def counts(split):
    return [(group.train, group.dev, group.test) for group in split.groups]


def reprint(text):
    """Half of the page, between other text, as another edition breaks it."""
    return f"{prose(text, 40)}\n{text[len(text) // 2 :]}\n{prose(text + 'after', 40)}"


def test_the_papers_table_is_reproduced(shared):
    """Large groups are cut to 70 pages here. `benchmarks/duplicates.py` runs them at full size."""
    rows = papers_groups(shared)
    pages = Pages()
    for (kind, language), row in rows.items():
        for page in (f"{kind}{language}-{number}" for number in range(min(int(row["total"]), 70))):
            pages.add(page, prose(page, 12), document_type=kind, language=language)
    split = pages.split()
    found = {(group.document_type, group.language): (group.dev, group.test) for group in split.groups}
    assert found == {key: (int(row["dev"]), int(row["test"])) for key, row in rows.items()}
    assert (len(pages_in(split, "dev")), len(pages_in(split, "test")), split.drops) == (1170, 1170, {})


@pytest.mark.parametrize(("size", "expected"), [(0, []), (60, [(60, 0, 0)]), (61, [(1, 30, 30)])])
def test_only_a_group_of_more_than_sixty_pages_is_split(size, expected):
    split = Pages().add_corpus("a", size).split()
    assert counts(split) == expected
    assert not any(group.shortfall for group in split.groups)


def test_sizes_and_seed_are_settings_and_input_order_is_not():
    pages = Pages().add_corpus("a", 40)
    split = pages.split(dev_pages=0, test_pages=7)
    assert counts(split) == [(33, 0, 7)]
    assert pages.split(dev_pages=0, test_pages=7, seed=1).assignments != split.assignments
    pages.candidates = dict(reversed(pages.candidates.items()))
    assert pages.split(dev_pages=0, test_pages=7).history.to_bytes() == split.history.to_bytes()


def test_machine_read_pages_stay_in_train_and_the_shortfall_says_so():
    split = Pages().add_corpus("a", 4).add_corpus("ocr", 20, is_machine_read=True).split(**FEW)
    assert counts(split) == [(20, 2, 2)]
    assert split.groups[0].shortfall == "Short of 3 dev and 3 test pages. Of the other pages, 20 are machine-read."


def test_real_reprints_never_straddle_a_split(shared):
    for first, second in real_pairs(shared, "reprint"):
        pages = Pages().add("a-1", first).add("b-1", second).add_corpus("c", 1)
        split = assign_splits(pages.candidates.values(), pages.texts.__getitem__, History(), dev_pages=1, test_pages=1)
        assert split.assignments["a-1"] == split.assignments["b-1"]
        assert pages.leaks({"a-1": "test", "b-1": "train"})


def test_pages_that_share_a_passage_are_held_out_together_when_the_quota_needs_them():
    pages = Pages().add_corpus("a", 7)
    for number in range(4):
        pages.add(f"b-{number}", reprint(pages.texts[f"a-{number}"]))
    split = pages.split(dev_pages=4, test_pages=4)
    assert counts(split) == [(3, 4, 4)]
    assert all(split.assignments[f"a-{number}"] == split.assignments[f"b-{number}"] for number in range(4))


def test_a_reprint_in_another_group_counts():
    pages = Pages().add_corpus("a", 11)
    for number in range(4):
        pages.add(f"b-{number}", reprint(pages.texts[f"a-{number}"]), document_type="handwriting")
    split = pages.split(**FEW)
    assert counts(split) == [(4, 0, 0), (4, 3, 4)]
    assert "4 share passages" in split.groups[1].shortfall


@pytest.mark.parametrize(("pages_with_it", "words"), [(15, 35), (70, 35), (70, 130)])
def test_a_stock_formula_is_no_leak(pages_with_it, words):
    pages = Pages()
    for number in range(pages_with_it):
        pages.add(f"a-{number}", f"{prose(number, 40)} {prose('formula', words)} {prose(number + 100, 40)}")
    assert counts(pages.split(**FEW)) == [(pages_with_it - 10, 5, 5)]


def test_a_text_reprinted_many_times_is_no_formula():
    pages = Pages()
    for number in range(20):
        pages.add(f"a-{number}", f"{prose(number, 60)} {prose('psalm', 120)}")
    assert counts(pages.split(**FEW)) == [(20, 0, 0)]


def test_the_few_distinct_pages_among_forms_are_found():
    pages = Pages().add_corpus("letters", 10)
    for number in range(150):
        pages.add(f"forms-{number}", form(number, 400))
    split = pages.split(**FEW)
    assert pages_in(split, "train") == sorted(f"forms-{number}" for number in range(150))


@pytest.mark.parametrize("other_split", ["train", "dev"])
@pytest.mark.parametrize(
    ("held_out", "other"),
    [
        (prose(1), reprint(prose(1))),
        (prose(1), with_noise(prose(1), 0.03).upper()),
        (prose(1, 600), f"{prose(2)} {prose(1, 30)}"),
        (ideographs(1), ideographs(2) + ideographs(1, 40)),
        ("Finis coronat opus", "Finis coronat opus."),
    ],
    ids=["reprint", "noise", "passage", "unspaced", "tiny"],
)
def test_a_planted_leak_fails_the_gate(held_out, other, other_split):
    pages = Pages().add("a-1", held_out).add("b-1", other)
    leak = pages.leaks({"a-1": "test", "b-1": other_split})[0]
    assert (leak.id, leak.other) == ("a-1", "b-1")
    assert pages.leaks({"a-1": "test", "b-1": "test"}) == []


def test_a_phrase_or_a_row_of_ditto_marks_is_no_leak():
    common = f"{prose('phrase', 9)} {'do ' * 200}"
    pages = Pages().add("a-1", prose(1) + common).add("b-1", prose(2) + common)
    assert pages.leaks({"a-1": "test", "b-1": "train"}) == []


def test_the_gate_sees_a_shared_image_or_document():
    assignments = {"a-0": "test", "a-1": "train"}
    assert "its image" in str(Pages().add_corpus("a", 2, image_digest="x").leaks(assignments)[0])
    book = Pages().add_corpus("a", 2, document_id="book")
    assert (book.leaks(assignments), len(book.leaks(assignments, split_by="document"))) == ([], 1)


@pytest.fixture
def built():
    pages = Pages().add_corpus("a", 20)
    return pages, pages.split(**FEW)


def test_a_rebuild_changes_nothing_even_with_another_seed(built):
    pages, first = built
    assert pages.split(first, seed=9, **FEW) == first


def test_a_corpus_that_leaves_and_returns_has_its_splits_again(built):
    pages, first = built
    without = pages.remove_corpus("a").add_corpus("b", 5).split(first, **FEW)
    again = pages.add_corpus("a", 20).split(without, **FEW)
    assert again.assignments == first.assignments | without.assignments


def test_only_unseen_pages_fill_a_quota(built):
    pages, first = built
    del pages.candidates[pages_in(first, "test")[0]]
    second = pages.split(first, **FEW)
    assert counts(second) == [(10, 5, 4)]
    assert "10 were in train" in second.groups[0].shortfall
    assert pages.add_corpus("b", 1).split(second, **FEW).assignments["b-0"] == "test"


@pytest.mark.parametrize("is_absent", [False, True])
def test_a_new_reprint_of_a_test_page_is_dropped(built, is_absent):
    pages, first = built
    page = pages_in(first, "test")[0]
    pages.add("b-1", reprint(pages.texts[page]))
    if is_absent:
        pages.remove_corpus("a")
    reason, detail = pages.split(first, **FEW).drops["b-1"]
    assert reason == "leak"
    assert page in detail


def test_a_freer_fuller_copy_does_not_displace_a_test_page(built):
    pages, first = built
    pages.add("b-1", pages.texts[pages_in(first, "test")[0]] + " more", licence="CC0-1.0")
    assert pages.split(first, **FEW).assignments == first.assignments


@pytest.mark.parametrize(
    "change", [str, lambda text: with_noise(text, 0.03), reprint], ids=["same", "noise", "reprint"]
)
@pytest.mark.parametrize("is_absent", [False, True])
def test_a_copy_of_a_train_page_never_enters_dev_or_test(change, is_absent):
    pages = Pages().add_corpus("a", 10)
    first = pages.split(**FEW)
    for number in range(10):
        pages.add(f"b-{number}", change(pages.texts[f"a-{number}"]), licence="CC0-1.0")
    if is_absent:
        pages.remove_corpus("a")
    split = pages.add_corpus("c", 3).split(first, **FEW)
    assert sorted(pages_in(split, "dev") + pages_in(split, "test")) == ["c-0", "c-1", "c-2"]


@pytest.mark.parametrize("rename", ["b-{}".format, lambda number: f"a-{number + 1}"], ids=["corpus", "renumbered"])
def test_splits_follow_pages_that_are_renamed(built, rename):
    pages, first = built
    renamed = Pages()
    for number in range(20):
        renamed.add(rename(number), pages.texts[f"a-{number}"], image_digest=f"image of a-{number}")
    expected = {rename(number): first.assignments[f"a-{number}"] for number in range(20)}
    assert renamed.split(first, **FEW).assignments == expected


def test_a_dropped_copy_takes_over_when_its_survivor_leaves():
    pages = Pages().add_corpus("a", 20).add_corpus("b", 20)
    scans = [Duplicate(f"b-{number}", f"a-{number}", 0.4, "scan") for number in range(20)]
    first = assign_splits(pages.candidates.values(), pages.texts.__getitem__, History(), duplicates=scans, **FEW)
    assert all(page.startswith("a") for page in first.history.held_out)
    second = pages.remove_corpus("a").split(first, **FEW)
    assert second.assignments == {page.replace("a", "b"): split for page, split in first.assignments.items()}


def test_a_corrected_page_keeps_its_split(built):
    pages, first = built
    for page, text in list(pages.texts.items()):
        pages.add(page, with_noise(text, 0.05), image_digest=f"better scan of {page}", language="lat")
    assert pages.split(first, **FEW).assignments == first.assignments


def test_a_formula_stays_one_when_the_corpus_that_made_it_common_leaves():
    pages = Pages()
    for corpus, size in (("a", 8), ("b", 8)):
        for number in range(size):
            pages.add(f"{corpus}-{number}", f"{prose('formula', 40)} {prose(f'{corpus}{number}')}")
    first = pages.split(**FEW)
    second = pages.remove_corpus("b").split(first, **FEW)
    assert second.assignments == {page: split for page, split in first.assignments.items() if page[0] == "a"}


@settings(max_examples=15)
@given(st.lists(st.sets(st.integers(0, 4)), min_size=2, max_size=5), st.integers(0, 99), st.booleans())
def test_no_sequence_of_builds_moves_a_page(builds, seed, is_by_document):
    def text_of(page):
        rng = random.Random(f"{seed}{page}")
        text = prose(rng.randrange(45))
        return rng.choice([text, with_noise(text, 0.02, page), reprint(text)])

    seen, split = {}, None
    for corpora in builds:
        pages = Pages()
        for corpus in corpora:
            for number in range(8):
                pages.add(f"{corpus}-{number}", text_of(f"{corpus}-{number}"), document_id=f"{number // 2}")
        held_out = split.history.held_out if split else frozenset()
        copies = {duplicate.id for duplicate in pages.duplicates(held_out)}
        split = pages.split(split, dev_pages=3, test_pages=3, split_by="document" if is_by_document else "page")
        assert all(seen.setdefault(page, name) == name for page, name in split.assignments.items())
        assert held_out & pages.candidates.keys() - copies <= split.assignments.keys()


def books(*sizes):
    pages = Pages()
    for book, size in enumerate(sizes):
        pages.add_corpus(f"book{book}", size, document_id="volume")
    return pages


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [((5, 5, 5, 40), (45, 5, 5)), ((3, 3, 1, 1, 1, 1, 40), (40, 5, 5)), ((8, 9, 40), (40, 9, 8)), ((40,), (40, 0, 0))],
)
def test_whole_documents_are_held_out(sizes, expected):
    assert counts(books(*sizes).split(split_by="document", **FEW)) == [expected]


def test_a_new_page_follows_its_document():
    pages = books(5, 5, 40)
    first = pages.split(split_by="document", **FEW)
    second = pages.add_corpus("book0", 6, document_id="volume").split(first, split_by="document", **FEW)
    assert second.assignments["book0-5"] == first.assignments["book0-0"] != "train"


def test_documents_that_were_split_by_page_cannot_be_held_out_whole():
    pages = books(20)
    with pytest.raises(ChurroError, match="new --workspace"):
        pages.split(pages.split(**FEW), split_by="document", **FEW)


def test_a_dataset_seeds_another_machine(built, tmp_path):
    pages, first = built
    (tmp_path / "splits.parquet").write_bytes(first.history.to_bytes())
    assert History.load(tmp_path / "none.parquet").seeded_from(tmp_path) == first.history
    with pytest.raises(ChurroError, match="new --workspace"):
        pages.split(seed=1, **FEW).history.seeded_from(tmp_path)
    with pytest.raises(ChurroError, match="No split assignments"):
        History().seeded_from(tmp_path / "elsewhere")


def test_a_damaged_or_newer_history_is_refused(built, tmp_path):
    path = tmp_path / "splits.parquet"
    data = built[1].history.to_bytes()
    with pytest.raises(ChurroError, match="damaged"):
        History.from_bytes(data[:-9])
    path.write_bytes(data)
    newer = {"churro_ds_splits_version": str(stored.FORMAT_VERSION + 1)}
    pq.write_table(pq.read_table(path).replace_schema_metadata(newer), path)
    with pytest.raises(ChurroError, match="newer churro-ds"):
        History.load(path)


def test_the_stored_hashes_change_only_with_the_format_version():
    (record,) = Pages().add("a-1", prose(1) + " Æſop ２ 漢字").split().history.records
    assert (stored.FORMAT_VERSION, record.text_digest, record.shingles[:4].hex()) == (1, "6f6a9f2f724e9fcc", "b6b3f869")


@pytest.mark.parametrize("letters", [6, 20, 31, 32, 70, 99])
@pytest.mark.parametrize(("line", "page"), [("test", "train"), ("train", "test"), ("dev", "test")])
def test_a_row_inside_a_row_of_another_split_fails_the_gate(letters, line, page):
    pages = Pages().add("page-1", prose(1)).add("line-1", fold(prose(1))[50 : 50 + letters].upper())
    assert pages.leaks({"line-1": line, "page-1": page})
    assert pages.leaks({"line-1": page, "page-1": page}) == []


def test_a_line_with_one_letter_read_otherwise_fails_the_gate():
    line = fold(prose(1))[50:95]
    pages = Pages().add("page-1", prose(1)).add("line-1", f"{line[:15]}7{line[16:]}")
    assert pages.leaks({"line-1": "train", "page-1": "test"})


def test_a_short_row_that_is_a_stock_formula_is_no_leak():
    pages = Pages().add("line-1", "Anno Domini")
    for number in range(40):
        pages.add(f"a-{number}", f"{prose(number)} anno domini")
    assert pages.leaks(dict.fromkeys(pages.texts, "train") | {"line-1": "test", "a-0": "dev"}) == []


@given(st.lists(st.text("ab", max_size=3) | st.text("ab", max_size=39), max_size=20))
def test_exactly_the_rows_inside_others_are_found(texts):
    expected = [
        (row, holder)
        for row, text in enumerate(texts)
        for holder, other in enumerate(texts)
        if text and row != holder and text in other
    ]
    assert sorted(find_contained(FoldedTexts(texts, str))) == expected


@pytest.mark.parametrize("missing", [["marks", "line_hashes", "is_line"], ["line_hashes", "is_line"]])
def test_assignments_of_earlier_releases_open_whole(built, tmp_path, missing):
    history, path = built[1].history, tmp_path / "splits.parquet"
    path.write_bytes(history.to_bytes())
    pq.write_table(pq.read_table(path).drop_columns(missing), path)
    assert History.load(path) == History(replace(record, line_hashes=b"") for record in history.records)


def lines_of(pages, change=str, **fields):
    """The first lines of each page as rows of their own, and the page of each."""
    lines, sources = Pages(), {}
    for page, text in pages.texts.items():
        for number, line in enumerate(text.split("\n")[:3]):
            lines.add(f"lines-{page}.{number}", change(line), is_line=True, **fields)
            sources[f"lines-{page}.{number}"] = page
    return lines, sources


@pytest.mark.parametrize(
    "change", [str, str.upper, lambda line: f"7{line}" if len(fold(line)) >= 40 else line], ids=["same", "case", "typo"]
)
def test_lines_of_an_absent_page_take_its_split(built, change):
    pages, first = built
    lines, sources = lines_of(pages, change)
    assert lines.split(first, **FEW).assignments == {line: first.assignments[page] for line, page in sources.items()}


def test_a_line_that_names_its_absent_page_takes_its_split_whatever_its_text(built):
    page = pages_in(built[1], "test")[0]
    lines = Pages().add("lines-1", "in another alphabet", is_line=True, parent=page)
    assert lines.split(built[1], **FEW).assignments == {"lines-1": "test"}


def test_a_page_never_enters_another_split_than_its_absent_lines():
    pages = Pages().add_corpus("a", 20)
    lines, sources = lines_of(pages)
    first = lines.split(**FEW)
    second = pages.split(first, **FEW)
    assert second.assignments and set(first.assignments.values()) == {"train", "dev", "test"}
    assert all(second.assignments.get(sources[line], split) == split for line, split in first.assignments.items())


@pytest.fixture
def flagged(built):
    pages, first = built
    page = pages_in(first, "test")[0]
    return pages.add(page, pages.texts[page], has_findings=True), first, page


def test_a_test_page_that_the_audit_flags_later_is_dropped_until_it_is_corrected(flagged):
    pages, first, page = flagged
    second = pages.split(first, **FEW)
    assert [(name, reason) for name, (reason, _) in second.drops.items()] == [(page, "flagged")]
    assert pages.split(second, **FEW).drops == second.drops
    assert pages.add(page, f"{pages.texts[page]}\nthe missing line").split(second, **FEW).assignments[page] == "test"


def test_a_reprint_of_a_flagged_test_page_stays_out_of_train(flagged):
    pages, first, page = flagged
    assert pages.add("b-1", reprint(pages.texts[page])).split(first, **FEW).drops.keys() == {page, "b-1"}


def test_a_published_test_page_stays_when_the_audit_flags_it(flagged):
    pages, first, _ = flagged
    assert pages.split(first, published=first.history.held_out, **FEW).assignments == first.assignments


def paired_anew(pages, order, moved):
    """Each name gets the text, or the scan, that the page at its place in `order` had."""
    result = Pages()
    for number, other in enumerate(order):
        text, scan = (other, number) if moved == "text" else (number, other)
        result.add(f"a-{number}", pages.texts[f"a-{text}"], image_digest=f"image of a-{scan}")
    return result


@settings(max_examples=10)
@given(st.permutations(range(20)), st.sampled_from(["text", "scan"]))
def test_correcting_wrong_pairs_loses_and_moves_no_page_even_once_the_result_is_published(order, moved):
    pages = Pages().add_corpus("a", 20)
    first, corrected = pages.split(**FEW), paired_anew(pages, order, moved)
    second = corrected.split(first, **FEW)
    assert second.assignments == first.assignments
    assert corrected.split(second, published=second.history.held_out, **FEW).assignments == first.assignments


@pytest.fixture
def swapped(built):
    pages, first = built
    train, test = pages_in(first, "train")[0], pages_in(first, "test")[0]
    texts = dict(pages.texts)
    return pages.add(train, texts[test]).add(test, texts[train]), first, train, test


def test_a_page_with_a_published_test_text_is_dropped_with_its_counterpart_and_the_remedy(swapped):
    pages, first, train, test = swapped
    reason, detail = pages.split(first, published=first.history.held_out, **FEW).drops[train]
    assert reason == "leak" and f"{test}.xml" in detail and "--redraw-splits" in detail


def test_a_test_page_whose_text_was_in_train_is_named(swapped):
    pages, first, train, test = swapped
    (named,) = pages.split(first, **FEW).once_in_train
    assert f"{train}.xml" in named and named.startswith(test)
