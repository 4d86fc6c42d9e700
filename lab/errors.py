"""The one exception for all that a user can get wrong."""


class LabError(Exception):
    """A mistake in a call, a file or a setting. The message names the cause and the remedy."""

    is_incomplete = False
    """The call was right, and the lab could not carry it out."""

    @property
    def text(self) -> str:
        """The message with its data, which `str` leaves behind, so that it can still be worded for its reader."""
        return self.args[0] if len(self.args) == 1 and isinstance(self.args[0], str) else str(self)
