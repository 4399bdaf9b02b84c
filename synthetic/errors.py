"""These are the errors of building, each with a message that is fit to show a user."""


class SyntheticError(Exception):
    """This is the base of every error that this library raises on purpose."""


class BadRecipe(SyntheticError):
    """A recipe or an option asks for something that cannot be built."""


class BadBitstream(SyntheticError):
    """An injector's input is not the video stream that it was said to be."""


class ToolFailed(SyntheticError):
    """A media tool is missing, or refused its work."""


class MissingEncoder(ToolFailed):
    """This ffmpeg was built without an encoder. Recipes that do not use it still build."""

    def __init__(self, encoder: str) -> None:
        super().__init__(
            f"this ffmpeg has no {encoder} encoder: put one built with {encoder} first on PATH"
        )
        self.encoder = encoder
