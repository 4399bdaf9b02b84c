"""The checks of `doit check`. Each is one function, and one line in `running.py`."""
