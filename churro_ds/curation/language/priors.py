"""What is known of languages before any page is read: their scripts, their neighbours, their commonest words."""


def _sets(table: dict[str, str]) -> dict[str, frozenset[str]]:
    return {key: frozenset(values.split()) for key, values in table.items()}


MODELLED = _sets(
    {
        "Latn": "ace afr arg aze bik bos bre cat ces crh cym dan deu eng epo est eus ext fao fin fra fry ful gcf gcr "
        "gla gle glg grn guw hat hau hrv hun ibo ind isl ita jav kab kik kin kur lat lav lij lin lit ltz lug mlg mlt "
        "msa nld nor nso oci orm pcm pol por que ron slk slv sme sna som sot spa sqi srp swa swe tgl tuk tur uzb vec "
        "vie vol wln xho yor zul",
        "Cyrl": "bak bel bul kaz kir mkd mon rus srp tat tgk ukr uzb",
        "Arab": "ara chg fas kur msa pus tur uig urd",
        "Deva": "hin kok mar nep san",
        "Beng": "asm ben",
        "Newa": "new san",
    }
)
"""The clusters that can be told apart in each script: by `arabic.py` in Arabic, and otherwise by the model."""

USUAL_LANGUAGE = {
    "Armn": "hye",
    "Bali": "ban",
    "Cher": "chr",
    "Copt": "cop",
    "Ethi": "amh",
    "Geor": "kat",
    "Glag": "chu",
    "Goth": "got",
    "Grek": "ell",
    "Gujr": "guj",
    "Guru": "pan",
    "Hani": "zho",
    "Hebr": "heb",
    "Java": "jav",
    "Jpan": "jpn",
    "Khmr": "khm",
    "Knda": "kan",
    "Kore": "kor",
    "Laoo": "lao",
    "Mlym": "mal",
    "Mong": "mon",
    "Mymr": "mya",
    "Orya": "ori",
    "Sinh": "sin",
    "Syrc": "syr",
    "Taml": "tam",
    "Telu": "tel",
    "Thaa": "div",
    "Thai": "tha",
    "Tibt": "bod",
}
"""Scripts that name their language unless something speaks against it."""

ALSO_WRITTEN_IN = _sets(
    {
        "Arab": "uzb jav aze tat crh hau swa kab snd pan",
        "Armn": "tur",
        "Beng": "san",
        "Cyrl": "ron chu",
        "Deva": "pli new",
        "Ethi": "gez tir",
        "Grek": "tur",
        "Hani": "jpn kor vie",
        "Hebr": "yid lad arc jrb",
        "Khmr": "pli san",
        "Knda": "san",
        "Laoo": "pli",
        "Mlym": "san",
        "Mong": "mnc",
        "Mymr": "pli",
        "Orya": "san",
        "Sinh": "pli",
        "Taml": "san",
        "Telu": "san",
        "Thai": "pli",
        "Tibt": "dzo san",
    }
)
"""Uses of a script that the model never saw, and takes for one of the languages above."""

NEIGHBOURS = tuple(
    frozenset(group.split())
    for group in (
        "ces slk pol hsb dsb csb",
        "slv hrv bos srp cnr",
        "rus ukr bel bul mkd srp chu",
        "nor dan swe isl fao non",
        "deu ltz nds gsw bar",
        "nld afr fry nds lim vls",
        "eng sco pcm",
        "fra oci wln pcd frp gcf gcr hat",
        "cat oci arg",
        "spa arg ext ast lad glg",
        "por glg mwl",
        "ita vec lij cos scn nap srd lmo pms fur",
        "gle gla glv",
        "fin est krl",
        "tur aze crh",
        "chg uig uzb",
        "msa ind jav sun",
        "hin san mar nep kok awa mai bho",
        "ben asm",
    )
)
"""Languages that the model confuses in old spelling."""

LOOKALIKES = frozenset(
    {"afr", "arg", "asm", "bos", "ext", "gcf", "gcr", "glg", "kok", "lij", "ltz", "oci", "pcm", "vec", "wln"}
)
"""Seldom met in archives, and spelt much as a larger neighbour is, or was centuries ago."""

TELLING_LETTERS = {"pol": "ąęł", "slk": "čšžľťňôäáíýú"}
"""No page of the language lacks all of these. Without this test, old Czech with cz, rz and w passes for either."""

MARKER_WORDS = {
    "Hebr": _sets({"yid": "און אונ אונד פון איז ניט נישט דאס דאז דער מיט אויף זיך האט האבן זיין איך אויך וואס"}),
    "Cyrl": _sets({"ron": "ши шѝ ꙟ ꙟн дин пентру ку каре есте ясте дупъ луй ачест сънт"}),
    "Latn": _sets(
        {
            "cos": "u ùn d'a d'u d'i n'u in'u ind'u ind'a ind'è cù incù chì ghjè hè hanu sò cume ellu quellu quandu "
            "tuttu nantu dinù questu quessu eccu eiu ancu fattu statu tantu quantu dopu sottu tempu mondu",
            "ces": "gest geho gemu gich gako gsem gsu gsau kteryz kteryž kterziz rzekl rzka tiech "
            "genz protoz buoh gehozto biesse gegich gey gim gsme nenie",
        }
    ),
}
"""Common words of the paper's languages that the model lacks: Yiddish, Romanian in Cyrillic, Corsican,
and Czech before its modern spelling."""


def readable_in(script: str) -> frozenset[str]:
    """The clusters that a text in this script can be scored for."""
    usual = USUAL_LANGUAGE.get(script)
    return MODELLED.get(script) or frozenset([usual] if usual else [])


def has_known_script(language: str) -> bool:
    written = (*MODELLED.values(), *ALSO_WRITTEN_IN.values(), USUAL_LANGUAGE.values())
    return any(language in languages for languages in written)


def neighbours_of(language: str) -> frozenset[str]:
    return frozenset().union(*(group for group in NEIGHBOURS if language in group)) - {language}
