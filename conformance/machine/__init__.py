"""The quantum computer that runs an implementation's circuits, and keeps its sealed inputs."""
