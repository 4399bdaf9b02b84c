"""Is this machine fit? Each check is a function of a `DoctorContext`, and a line in `table`.

A check tries the real thing where it can. None pins or pulls an image, or reads a sample's bytes,
and whatever it makes is gone when it returns.
"""
