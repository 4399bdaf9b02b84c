"""This package describes a whole media file in numbers and listed words, and builds it."""
