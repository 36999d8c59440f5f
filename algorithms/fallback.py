"""How an algorithm says that the data made it depart from its usual course."""

import warnings


class FallbackWarning(UserWarning):
    """The result stands, but was reached another way. Reports list these."""


def note_fallback(message: str) -> None:
    warnings.warn(message, FallbackWarning, stacklevel=2)
