"""Each short path through CSS text gives what the general one does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from safefetch.extraction.css.colours import colour
from safefetch.extraction.css.syntax import _mend_brackets, normalise


@given(st.text("()[]{};a", max_size=12))
def test_only_sound_brackets_go_unmended(css):
    assert normalise(css) == _mend_brackets(css)


@given(st.tuples(*[st.integers(0, 300)] * 3), st.sampled_from(["0", "1", ".5", "0.04"]))
def test_a_colour_with_commas_is_the_same_as_with_spaces(channels, alpha):
    red, green, blue = channels
    general = colour(f"rgb({red} {green} {blue} / {alpha})")
    assert colour(f"rgba({red}, {green}, {blue}, {alpha})") == pytest.approx(general)
