"""Judging builds and workspaces: compare, baseline, checks, anchors and doctor."""
