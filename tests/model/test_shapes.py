import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.errors import CorpusError
from corpus_tasks.model.differences import difference
from corpus_tasks.model.observation import MAX_FINDINGS, Findings, Observation
from corpus_tasks.model.shapes import shape_of, signatures_of


@given(st.integers(0x100000, 2**48), st.integers(), st.integers(0), st.floats(0, 1e20))
def test_addresses_and_numbers_leave_no_trace(address, signed, count, real):
    message = f"[h264 @ {address:#x}] MB {signed} at {real}s, {count}x{count} in stream #0:{count}"
    assert shape_of(message) == "[h264] MB N at Ns, N in stream #N:N"


@given(st.text("[]@#:/ 0x1aN.-"))
def test_a_shape_holds_no_free_standing_digit(message):
    assert not any(word.isdigit() for word in shape_of(message).split())


def test_digits_in_a_name_stay():
    assert shape_of("[aist#0:1/ac3 @ 0x55d0c1f2] HDR10 in h264") == "[ac3] HDR10 in h264"


def test_a_class_goes_by_a_phrase_in_any_case():
    assert signatures_of(["INVALID nal unit size", "something else"]) == {"Decode-NAL"}


def test_findings_stay_bounded():
    findings = Findings()
    for number in range(1000):
        findings.error(f"bad block {number}")
    seen = findings.observation(result=True)
    assert (seen.error_shapes, len(seen.verify_errors)) == (("bad block N",), 5)
    for number in range(MAX_FINDINGS - 1):
        findings.detect(str(number))
    with pytest.raises(CorpusError, match="more than 10,000"):
        findings.detect("one more")


@given(st.integers(0, 2**23))
def test_the_damaged_bits_that_a_decoder_prints_leave_no_trace(bits):
    assert shape_of(f"end mismatch left=4 {bits:X} at 0 9") == "end mismatch left=N N at N N"
    assert shape_of(f"end (7 left {bits:06X}, score= 9)") == "end (N left N, score= N)"


def test_a_stored_shape_that_has_such_bits_is_the_same_error():
    stored, new = (
        Observation(result=True, error_shapes=[f"end mismatch left=N {bits} at N N"])
        for bits in ("NF8F", "N")
    )
    assert not difference(stored, new)
