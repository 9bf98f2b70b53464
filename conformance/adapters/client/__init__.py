"""The adapter's side of the machine.

This runs under the adapter's interpreter, which may be old and may have nothing but numpy. So it
imports nothing from qmlspec, and imports Qiskit or PennyLane only when one is first used.
"""

from .machine import Machine
from .oracle import Oracle

__all__ = ["Machine", "Oracle"]
