"""This package holds the values that other layers exchange, and the models of users' files."""
