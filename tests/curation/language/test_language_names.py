import py3langid
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from churro_ds.common.errors import ChurroError
from churro_ds.curation.language import priors
from churro_ds.curation.language.names import cluster_of, language_name, script_code, script_name
from churro_ds.curation.language.scores import rank_languages, score_clusters


@pytest.mark.parametrize(
    ("cluster", "codes"),
    [
        ("deu", "de DE ger Deu gmh goh gml de-AT German german"),
        ("fra", "fr fre fro frm fr_CA"),
        ("ell", "el grc Greek"),
        ("zho", "zh lzh cmn yue"),
        ("nor", "no nb nno"),
        ("ara", "ar arb ary"),
        ("heb", "he iw hbo"),
        ("tur", "ota"),
        ("hye", "hy xcl"),
        ("eng", "en EN En enm"),
        ("srp", "sr"),
        ("hrv", "hr"),
        ("ind", "id"),
        ("msa", "ms zsm"),
        ("und", "und"),
    ],
)
def test_cluster_of(cluster, codes):
    assert {cluster_of(code) for code in codes.split()} == {cluster}


@pytest.mark.parametrize("code", ["", "xx", "123", "gem", "Frenchish", "-"])
def test_not_a_language(code):
    with pytest.raises(ChurroError, match="ISO 639"):
        cluster_of(code)


def test_names():
    assert [language_name(code) for code in ("grc", "bn", "ms", "oc", "hy", "und")] == [
        *("Greek", "Bangla", "Malay", "Occitan", "Armenian", "Undetermined")
    ]
    assert [script_name(code) for code in ("latn", "ARMN", "Zyyy")] == ["Latin", "Armenian", "Undetermined"]
    with pytest.raises(ChurroError, match="ISO 15924"):
        script_code("Latin script")


def test_tables_hold_only_clusters_and_real_scripts():
    groups = [
        *priors.MODELLED.values(),
        *priors.ALSO_WRITTEN_IN.values(),
        *priors.NEIGHBOURS,
        *priors.MARKER_WORDS.values(),
        priors.USUAL_LANGUAGE.values(),
        priors.LOOKALIKES,
    ]
    assert [code for group in groups for code in group if cluster_of(code) != code] == []
    assert all(script_code(code) == code for code in (*priors.USUAL_LANGUAGE, *priors.ALSO_WRITTEN_IN))


def test_tables_agree_with_the_installed_model():
    scored = set(score_clusters("There is nothing on this page but plain words.")) - {"zxx"}
    modelled = set().union(*priors.MODELLED.values())
    assert modelled - scored == {"new", "chg"}
    assert scored - modelled - set(priors.USUAL_LANGUAGE.values()) == {"dzo"}


@settings(deadline=None)
@given(st.text("aeinrst ßéλо字", max_size=200) | st.just("au commencement de l'année, ввечеру"))
def test_the_unpacked_model_scores_as_the_packed_one_does(text):
    assert dict(rank_languages(text)) == pytest.approx(dict(py3langid.rank(text)), rel=1e-4)
