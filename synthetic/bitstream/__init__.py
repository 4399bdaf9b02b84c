"""This package adds SEI messages to H.264 and HEVC streams, without decoding or encoding them."""
