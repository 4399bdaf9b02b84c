"""The work that is kept up to date: entries, clips, fixtures and exports. See `stage.Stage`."""
