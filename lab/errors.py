"""The one exception for all that a user can get wrong."""


class LabError(Exception):
    """A mistake in a call, a file or a setting. The message names the cause and the remedy."""

    is_incomplete = False
    """The call was right, and the lab could not carry it out."""
