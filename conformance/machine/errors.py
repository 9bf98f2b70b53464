"""The machine's one error."""


class CircuitError(Exception):
    """A circuit is malformed or over a limit. The message gives the cause."""
