"""These modules write a file again without some of its tracks, attachments, tags or packets."""
