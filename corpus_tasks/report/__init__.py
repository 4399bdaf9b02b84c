"""This package shows the models on the terminal, and as HTML, Markdown and JUnit."""
