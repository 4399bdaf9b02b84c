import re
import subprocess

from tests.needs import ROOT, need_tools


def test_actionlint_accepts_the_workflows_in_the_docs(tmp_path):
    need_tools("actionlint")
    workflows = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
    assert "needs: check" in workflows[0]
    for workflow in workflows:
        (file := tmp_path / "workflow.yml").write_text(workflow)
        done = subprocess.run(["actionlint", file], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
