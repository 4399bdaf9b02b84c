"""PlexCleaner as a subject, with its plugins, its run folders and their import.

The rest of the product finds `subject.PlexCleaner` by name, as it finds a user's own subject.
"""
