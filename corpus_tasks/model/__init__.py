"""The values that the other layers exchange, and the files that users keep."""
