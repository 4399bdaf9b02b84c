"""PlexCleaner: how to run it, and how to read its logs and results, from 3.20 to 3.22."""
