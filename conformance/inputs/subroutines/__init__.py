"""The inputs of the built-in operations, in files named as those of the spec are."""
