from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from churro_ds.curation.counting import count_characters


@given(st.text(st.characters() | st.sampled_from("aab\0\ud800")))
def test_the_counts_are_those_of_a_counter(text):
    assert count_characters(text) == Counter(text)
