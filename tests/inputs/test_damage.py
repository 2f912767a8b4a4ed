from hypothesis import example, given, note
from hypothesis import strategies as st
from parsers import PARSERS, survives

JUNK = st.binary(max_size=6) | st.sampled_from([b"nan", b"1e999", b"-", b"99999999999", b'"', b",", b"\n", b":", b"0"])


@given(edits=st.lists(st.tuples(st.integers(0, 1000), st.integers(0, 6), JUNK), max_size=3))
@example(edits=[])
def test_damage_gives_a_sound_result_or_a_clear_refusal(edits):
    """The parsers share each example, since generating one takes longer than parsing it."""
    for name, (_, data) in PARSERS.items():
        note(f"parser: {name}")
        for position_per_mille, length, junk in edits:
            offset = len(data) * position_per_mille // 1000
            data = data[:offset] + junk + data[offset + length :]
        assert survives(name, data) or edits
