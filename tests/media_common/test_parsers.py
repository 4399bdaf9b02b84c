"""These tests check the byte-level rules of H.264 and HEVC, on made-up streams."""

import re

from hypothesis import given
from hypothesis import strategies as st

from media_common.nal import Bits, escape, unescape, units
from media_common.picture_order import OrderCounter
from tests.media_common.trickle import Trickle

mostly_zeros = st.lists(st.sampled_from([0, 0, 0, 1, 2, 3, 4, 255]), max_size=30).map(bytes)


@given(mostly_zeros)
def test_escaping_hides_every_start_code_and_can_be_undone(payload):
    escaped = escape(payload)
    assert not re.search(rb"\0\0[\0\1\2]", escaped)
    assert unescape(escaped) == payload


@given(st.lists(st.tuples(st.integers(2, 5), mostly_zeros), min_size=1), st.integers(1, 9))
def test_units_are_found_wherever_the_reads_end(parts, step):
    expected = [(bytes(zeros) + b"\1", escape(body + b"\x80")) for zeros, body in parts]
    stream = Trickle(b"".join(lead + body for lead, body in expected), step)
    assert [(unit.lead, unit.body) for unit in units(stream)] == expected


def test_exp_golomb_codes():
    # 1, 010, 011, 00100, then 010, 011, 00100 and a stop bit.
    bits = Bits(bytes([0b10100110, 0b01000100, 0b11001001]))
    assert [bits.unsigned() for _ in range(4)] == [0, 1, 2, 3]
    assert [bits.signed() for _ in range(3)] == [1, -1, 2]


@given(st.lists(st.integers(-7, 8)))
def test_order_counts_are_recovered_from_their_low_bits(steps):
    counter, count = OrderCounter(), 0
    for step in steps:
        count += step
        assert counter.position(count % 16, 4, anchors=True).count == count
