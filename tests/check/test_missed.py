from tests.films import add_film

SETTINGS = """
[subject]
kind = "command"
image = "{image}"
command = ["/bin/tool", "{{file}}"]
detections = ['^found: (.+)']
"""


def test_a_change_that_a_clip_missed_is_reported_and_then_kept(empty, images):
    old = images.make(["sh"], files={"/bin/tool": "#!/bin/sh\n"})
    script = '#!/bin/sh\ngrep -qa FAULT-late "$1" && echo found: late\nexit 0\n'
    images.make(["sh", "grep"], files={"/bin/tool": script}, name=old.replace(":latest", ":new"))
    empty.configure(SETTINGS.format(image=old))
    add_film(empty, "a.mkv", "late")
    empty.doit("reduce", "snapshot")
    said = empty.doit("regress", "--tag", "new")
    assert "a.mkv: its clip would have missed this: gains detection: late" in said
    empty.doit("reduce", "accept")
    assert empty.entries("reduced")["a.mkv"]["decision"] == "reduced"
    assert empty.check("--tag", "new", expect=1) == ["behaviour"]
    assert "would have missed" not in empty.doit("regress", "--tag", "new")
