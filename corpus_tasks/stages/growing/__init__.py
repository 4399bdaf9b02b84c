"""Grows the corpus from a media library, which is only ever read."""
