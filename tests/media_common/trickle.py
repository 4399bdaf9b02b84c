import io


class Trickle(io.BytesIO):
    """This stream, like a pipe, hands over a few bytes at a time."""

    def __init__(self, data, step):
        super().__init__(data)
        self.step = step

    def read(self, size):
        return super().read(self.step)
