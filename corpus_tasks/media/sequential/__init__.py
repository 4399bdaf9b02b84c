"""These splicers cut the formats that are read from front to back, one unit after another.

Each walks through its file to list the cut points, copies the runs between those that the windows
need, and rewrites only the numbers that would be untrue in the clip.
"""
