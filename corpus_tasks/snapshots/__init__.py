"""This package makes frozen copies of the collections, on ZFS or on any file system."""
