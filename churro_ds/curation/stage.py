"""How a stage is declared. Its cache key, asset, checks, options and place in the report all follow from this.

A stage's functions ask for what they need through their parameters after the first:

- one annotated with a `SettingsGroup` gets that group;
- one with a default is a setting of that name;
- one named like a key of the catalogue entry, or `entry`, gets that, and one named like a setting gets its value;
- `planned` gets what the stage's plan says of the page, `workspace` the workspace, and `is_preview` whether only the
  text is wanted;
- `image` gets the page's decoded image, as a copy of its own. A function that seldom needs it takes `decoder` instead.

A function's key covers its code and just these arguments, so nothing that it reads can be left out.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, Protocol, TypeVar

from churro_ds.curation.page import Drop, Page, Scan
from churro_ds.curation.workers import Workers

if TYPE_CHECKING:
    from churro_ds.common.progress import Progress
    from churro_ds.common.workspace import Workspace

T = TypeVar("T")
Facts = dict[str, str | int]


@dataclass(frozen=True)
class Gate:
    """A condition on a stage's output.

    After a page stage, `check` takes a page and says whether it passes. After any other it takes the stage's subject
    and gives its faults, of which there must be none.
    """

    name: str
    description: str
    check: Callable[..., Any]
    wording: str = "fail it"  # follows the number of faults, as in "3 pages are flagged"
    is_blocking: bool = True  # false for a warning
    after: str = ""  # the stage that a user's gate is added to


@dataclass(frozen=True, kw_only=True)
class Stage:
    name: str
    description: str
    work: Callable[..., Any]
    gates: tuple[Gate, ...] = ()
    depends_on: Callable[..., object] | None = None
    """Gives whatever else can change the result, such as a file that no setting names. It takes only keywords."""

    shares: Callable[..., AbstractContextManager[Any]] | None = None
    """`shares(progress)` opens what all corpora use, such as a client with a budget, for as long as the build lasts."""

    warm_up: Callable[[], None] | None = None
    """Starts something slow in the background, once a build is known to have work to do."""

    after: str = ""  # where a user's stage goes
    is_custom: bool = False  # a user's, as opposed to a built-in one
    is_open: bool = True  # whether a user's stage may follow this one


@dataclass(frozen=True, kw_only=True)
class SourceStage(Stage):
    """`work(corpus)` gets a corpus's files. It runs in every build, and everything later is keyed on what it gives."""

    is_open: bool = False


@dataclass(frozen=True, kw_only=True)
class PageStage(Stage):
    """`work(page)` gives the page, changed or not, or raises `PageError` to drop it. It runs on the workers.

    A stage that must see a whole corpus first has a `plan(corpus)`, which runs in the build's own process. It may draw
    on a `survey(page)`, which runs on the workers and is cached. Its return annotation says how to store its value.
    """

    survey: Callable[..., Any] | None = None
    plan: Callable[..., "Plan"] | None = None
    needs_plan: Callable[..., bool] | None = None
    """Takes only keywords. If it gives false, neither survey nor plan runs, which saves a trip to the workers."""

    fills: tuple[str, ...] = ()  # fields that no page may lack afterwards
    keeps: Literal["lines", "unflagged-lines", "line-count", "text"] | None = (
        None  # what the `no-line-lost` gate holds it to
    )
    ordinary_drops: tuple[str, ...] = ()  # the reasons for which sound corpora lose pages here
    harmless_drops: tuple[str, ...] = ()  # reasons that lose nothing that was wanted
    has_faults: bool = False  # any other reason is a fault of the input, and counts for the `fault-rate` gate

    needs_build: bool = False  # it has no part in reading a file's text, as `churro-ds text` does
    is_slow: bool = False  # so even a few pages are spread over the workers
    crash_reason: str = ""  # for dropping a page that kills its worker; with none, such a page fails its corpus

    def __call__(self, page: Page, *arguments: Any, **options: Any) -> Any:
        return self.work(page, *arguments, **options)


@dataclass(frozen=True, kw_only=True)
class ReadingStage(PageStage):
    """The first page stage: `gather(corpus)` lists the documents, and `read(document)` gives each one's pages."""

    gather: Callable[..., Sequence[Any]]
    read: Callable[..., Iterable[Page | Drop]]


@dataclass(frozen=True, kw_only=True)
class DatasetStage(Stage, Generic[T]):
    """`work(dataset)` sees the pages of all corpora, may drop some, and gives a result that later stages can read."""

    work: Callable[..., T]
    survey: Callable[..., Any] | None = None
    compares_dropped: str = ""  # the drop reason whose pages it gets from `Dataset.dropped_pages`
    commit: Callable[..., None] | None = None  # makes the result public, once the gates have passed
    is_current: Callable[..., bool] | None = None  # whether what an earlier build made public is still as it left it


@dataclass(frozen=True)
class Plan:
    by_page: Mapping[str, object] = field(default_factory=dict)  # by source path; a `Drop` drops the page
    facts: Facts = field(default_factory=dict)
    unused: Sequence[tuple[str, str, str]] = ()  # files that gave no page: path, reason and detail
    is_final: bool = True  # false if the same inputs may give a better plan next time


class Corpus(Protocol):
    """What a stage sees of one corpus."""

    name: str
    workspace: "Workspace"
    progress: "Progress"
    source: Any  # what the source stage gave

    @property
    def shared(self) -> Any:
        """What the stage's `shares` opened."""

    def documents(self) -> Sequence[Any]:
        """What the reading stage gathered."""

    def pages(self) -> Iterator[Page]:
        """Those that the stage before kept."""

    def surveys(self) -> dict[str, Any]:
        """What this stage's survey gave for each of them, by source path."""

    def look_ahead(self, plan: Plan) -> Iterator[Page]:
        """The pages as they would leave the corpus's last stage under this plan. There are none if a gate would fail.

        The work is cached, and the build reuses it for each page that the final plan treats alike.
        """

    def earlier_drops(self) -> list[Drop]:
        """Of the step before."""

    def share_scans(self, scans: Mapping[str, Scan]) -> dict[str, Scan]:
        """Stamp local scans, and put them where the workers can read them."""

    def map(self, function: Callable[[Any], T], tasks: Sequence[Any], doing: str) -> Iterator[tuple[Any, T | None]]:
        """Each task with its result from the workers, as they finish. One that kills its worker has none."""

    def fetch_scan(self, scan: Scan) -> Scan:
        """Download a scan that is only an address so far. Raises `PageError`."""


class Dataset(Workers, Protocol):
    """What a stage sees of all corpora: the pages that no earlier stage has dropped."""

    workspace: "Workspace"
    progress: "Progress"
    facts: Facts  # shown with the stage

    def page_ids(self) -> list[str]: ...

    def pages(self, page_ids: Iterable[str] | None = None) -> Iterator[Page]: ...

    def text_of(self, page_id: str) -> str: ...

    def surveys(self, stage: DatasetStage[Any], *, with_dropped: bool = False) -> dict[str, Any]:
        """By page id, as read-only views. `with_dropped` adds the pages that stages over the dataset have dropped."""

    def dropped_pages(self, reason: str) -> Iterator[Page]:
        """Those dropped for the stage's `compares_dropped`, as far as their corpus's later stages could take them."""

    def result_of(self, stage: DatasetStage[T]) -> T: ...

    def drop(self, page_id: str, reason: str, detail: str) -> None: ...
