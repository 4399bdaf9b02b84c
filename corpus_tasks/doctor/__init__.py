"""This package checks whether this machine can run the workspace's tasks.

Each check is a function of a `DoctorContext`, and a line in the table in `examinations`. A check
tries the real thing where it can. None pins or pulls an image, and whatever it makes is gone when
it returns. Only `round-trip` reads samples: a few small ones, if there is no catalog yet.
"""
