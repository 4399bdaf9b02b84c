"""Views of the models: terminal, HTML, Markdown and JUnit."""
