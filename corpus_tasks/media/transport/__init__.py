"""This package cuts MPEG transport streams packet by packet, with no remux."""
