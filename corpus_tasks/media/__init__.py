"""This package reads and cuts media files."""
