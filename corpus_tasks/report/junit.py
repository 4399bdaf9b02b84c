"""Writes a verdict as JUnit XML, with a test case for each check."""

import re
from io import BytesIO

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from corpus_tasks.model.verdict import Check, Outcome, Verdict
from corpus_tasks.report.words import printable

_RESULTS = {Outcome.FAIL: Failure, Outcome.COULD_NOT_TELL: Error, Outcome.SKIPPED: Skipped}
# These are printable, but XML does not allow them.
_NONCHARACTERS = re.compile("[\ufffe\uffff]")


def junit(verdict: Verdict) -> bytes:
    verdict = verdict.reworded(lambda text: _NONCHARACTERS.sub("\ufffd", printable(text)))
    suite = TestSuite(f"corpus-tasks {verdict.task}")
    rest = Check(name="left out", outcome=Outcome.SKIPPED, summary=verdict.left_out)
    checks = (*verdict.checks, rest) if verdict.left_out else verdict.checks
    suite.add_testcases([_case(verdict.task, check) for check in checks])
    document, content = JUnitXml(), BytesIO()
    document.add_testsuite(suite)
    document.write(content, pretty=True)
    return content.getvalue()


def _case(task: str, check: Check) -> TestCase:
    case = TestCase(check.name, classname=task)
    if kind := _RESULTS.get(check.outcome):
        result = kind(check.summary)
        result.text = "\n".join([*check.findings, check.cure]).strip()
        case.result = [result]
    if check.notes:
        case.system_out = "\n".join(check.notes)
    return case
