"""`make` for a corpus of media files that once broke a tool."""
