"""The synthetic library in a workspace: its fixtures, their proofs and their catalog."""
