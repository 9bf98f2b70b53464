"""The machine as a PennyLane device."""

from __future__ import annotations

from typing import Any

import numpy as np
import pennylane as qml

from .from_pennylane import Encoder
from .link import Link, bit_table
from .statistics import KINDS, Readings, statistic

DeviceError = getattr(getattr(qml, "exceptions", None), "DeviceError", None) or qml.DeviceError


class Device(qml.devices.Device):  # type: ignore[misc]
    """It runs one circuit for each set of measurements that share a basis."""

    name = "qmlspec.machine"

    def __init__(self, link: Link, wires: Any, shots: Any) -> None:
        super().__init__(wires=wires)
        self._link, self._shots = link, qml.measurements.Shots(shots)

    def preprocess_transforms(self, execution_config: Any = None) -> Any:
        program = super().preprocess_transforms(execution_config)
        program.add_transform(qml.transforms.split_to_single_terms)
        program.add_transform(qml.transforms.broadcast_expand)
        return program

    def execute(self, circuits: Any, execution_config: Any = None) -> Any:
        if isinstance(circuits, qml.tape.QuantumScript):
            return self.execute([circuits])[0]
        with qml.QueuingManager.stop_recording():
            return tuple(self._results(tape) for tape in circuits)

    def _results(self, tape: Any) -> Any:
        for measurement in tape.measurements:
            if not isinstance(measurement, KINDS):
                raise DeviceError(
                    f"the machine gives only measurement outcomes, so not {measurement}: "
                    "use sample, counts, probs, expval or var"
                )
        if not tape.shots:
            raise DeviceError(
                "the machine gives no exact values, so it needs shots: use qml.set_shots"
            )
        wires = list(self.wires or _in_order(tape.wires))
        groups, results = _groups(tape.measurements, wires), []
        for shots in tape.shots:
            found: dict[int, Any] = {}
            for members, rotations in groups:
                measurements = [tape.measurements[index] for index in members]
                readings = self._read([*tape.operations, *rotations], measurements, wires, shots)
                found.update(zip(members, (statistic(m, readings) for m in measurements)))
            ordered = tuple(found[index] for index in range(len(found)))
            results.append(ordered[0] if len(ordered) == 1 else ordered)
        return tuple(results) if tape.shots.has_partitioned_shots else results[0]

    def _read(
        self, operations: list[Any], measurements: list[Any], wires: list[Any], shots: int
    ) -> Readings:
        encoder, places = Encoder(), {wire: place for place, wire in enumerate(wires)}
        body, columns = encoder.body(operations, places), encoder.clbits
        measured = list(dict.fromkeys(w for m in measurements for w in _final_wires(m, wires)))
        strangers = [wire for wire in (*places, *measured) if wire not in wires]
        if strangers and self.wires:
            raise DeviceError(f"the device has the wires {wires}, and not {strangers[0]!r}")
        postselected = [measure for measure in columns if measure.postselect is not None]
        for wire in measured:
            columns[wire] = len(columns)
            body.append(encoder.nodes.add("measure", places[wire], columns[wire]))
        request = {"circuit": encoder.nodes.circuit(body, len(places), [len(columns)])}
        if any(isinstance(m, qml.measurements.SampleMP) for m in measurements):
            outcomes, order = self._link.shots(request, shots)
            counts = np.bincount(order, minlength=len(outcomes))
        else:
            found = self._link.counts(request, shots)
            outcomes, order, counts = list(found), np.zeros(0, int), np.array([*found.values()])
        table = bit_table(outcomes).astype(np.int64)
        for measure in postselected:  # as hardware would: the other shots are spent, and dropped
            counts = counts * (table[:, columns[measure]] == measure.postselect)
        return Readings(table, columns, wires, counts, order[counts[order] > 0])


def _in_order(wires: Any) -> Any:
    return range(len(wires)) if set(wires) == set(range(len(wires))) else wires


def _final_wires(measurement: Any, wires: list[Any]) -> Any:
    """The wires that it reads at the end of the circuit."""
    return () if measurement.mv is not None else measurement.wires or wires


def _groups(measurements: list[Any], wires: list[Any]) -> list[tuple[list[int], list[Any]]]:
    """The indices of measurements that can share shots, with the gates that turn to their basis."""
    groups: list[tuple[list[int], list[Any], dict[Any, list[Any]]]] = []
    for index, measurement in enumerate(measurements):
        gates = [] if measurement.obs is None else measurement.obs.diagonalizing_gates()
        basis = {w: [g for g in gates if w in g.wires] for w in _final_wires(measurement, wires)}
        fits = (g for g in groups if all(g[2].get(w, turn) == turn for w, turn in basis.items()))
        group = next(fits, None)
        if group is None:
            group = ([], [], {})
            groups.append(group)
        members, rotations, settled = group
        members.append(index)
        rotations.extend(gate for gate in gates if not any(w in settled for w in gate.wires))
        settled.update(basis)
    return [(members, rotations) for members, rotations, _ in groups]
