class ConversionError(ValueError):
    """Why a text is no value of its type, and what to change in its source if that would settle it.

    The two are kept apart, since a value that a curator types has no source and no settings.
    """

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(f"{cause} {advice}".rstrip())
        self.cause, self.advice = cause, advice
