"""A run: its plan, its tasks and where they execute."""
