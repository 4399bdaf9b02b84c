import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.model.codes import coded, last_words
from corpus_tasks.model.observation import Findings
from corpus_tasks.reduce.gate import Grade, gate

ANOTHER_BUG = [
    "tool: tool.c:{}: main: Assertion `ret >= 0' failed.",
    "Assertion n > 0 failed at libavformat/mux.c:{}",
    'File "<DIR>/reader.py", line {}, in read',
    "at Tool.Run() in Program.cs:line {}",
    "decoder.cpp({}): bad state",
    "OSError: [Errno {}] cannot read",
    "Error number -{} occurred",
    "Task finished with error code: -{} (Invalid argument)",
    "av_read_frame returned -{}",
    "open failed: -{}",
    "cannot open the codec (-{})",
    "mux error {}",
    "HRESULT 0x{}",
]
ANOTHER_PLACE = [
    "[h264] error while decoding MB {0} 5, bytestream -{0}",
    "[h264] dquant out of range (-{0}) at {0} 3",
    "Invalid NAL unit size ({} > 40).",
    "error: {} frames were dropped",
    "concealing {0} DC, {0} AC errors in P frame",
    "Error at pos {0} (0x{0})",
    "error: {}.5 s of audio are missing",
]


def failing_with(*messages):
    findings = Findings()
    for message in messages:
        findings.error(message)
    return findings.observation(result=False)


@pytest.mark.parametrize("template", ANOTHER_BUG + ANOTHER_PLACE)
@given(numbers=st.sets(st.integers(1, 99999), min_size=2, max_size=2))
def test_lines_and_codes_tell_bugs_apart_and_positions_do_not(template, numbers):
    one, other = (failing_with(template.format(number)) for number in numbers)
    assert gate(one, one).grade is Grade.EXACT
    assert gate(one, other).grade is (Grade.FAILED if template in ANOTHER_BUG else Grade.EXACT)


def test_a_second_code_counts_however_late_it_comes():
    early = [f"frame {number}: error code 1" for number in range(50)]
    sample = failing_with(*early, "frame 99: error code 2")
    assert "only the sample has frame N: error code N {2}" in str(
        gate(sample, failing_with(*early)).blocking
    )


def test_last_words_pass_over_progress_and_the_shells_own_line():
    lines = ["opening", "a.c:3: lost at 17", "frame=  12 fps=3", "Aborted (core dumped)", ""]
    assert last_words(lines) == f'the last words "{coded(lines[1])}"'
