"""Running a build over a snapshot, into a run folder."""
