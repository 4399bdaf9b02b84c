"""The checks of `doit check`: one function each, and one line in `table.py`."""
