"""Frozen copies of the collections: ZFS and portable, behind one protocol."""
