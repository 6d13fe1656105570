"""The model package: a folder of `.tflite` nets and `model.json`. docs/formats.md describes it."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from appliance.errors import UserError
from appliance.motion.analysis import FEATURE_VERSION
from appliance.motion.recording import SensorKind
from appliance.scoring.inputs import Inputs
from appliance.scoring.net import Net, softmax
from appliance.scoring.shipped import SHIPPED
from appliance.tables import read_bytes

FORMAT = 1
DESCRIPTION = "model.json"
# Another processor may round a sum of products one step of the output differently.
_KNOWN_ANSWER_TOLERANCE = 0.05


@dataclass(frozen=True, eq=False)
class Model:
    method: str
    sensor: SensorKind
    nets: tuple[Net, ...]
    healthy: dict[int, dict[str, list[float]]]  # by task and feature: median and 90th percentile at FAS 5
    training: dict[str, Any]  # what it learnt from; `people` lists everyone real in it
    metrics: dict[str, Any]
    known_answers: list[dict[str, Any]]
    feature_version: int = FEATURE_VERSION

    @cached_property
    def description(self) -> dict[str, Any]:
        fields = {
            "format": FORMAT,
            "method": self.method,
            "feature_version": self.feature_version,
            "sensor": self.sensor,
            "training": self.training,
            "metrics": self.metrics,
            "healthy": {str(task): typical for task, typical in self.healthy.items()},
            "known_answers": self.known_answers,
            "nets": [
                {"file": f"net{place + 1:02}.tflite", "sha256": _sha256(net.tflite), **net.inputs.to_json()}
                for place, net in enumerate(self.nets)
            ],
        }
        return fields | {"sha256": _fingerprint(fields)}

    @property
    def name(self) -> str:
        """Changes with any byte of the package."""
        return f"{self.method}-{self.description['sha256'][:10]}"

    @property
    def tasks(self) -> set[int]:
        return {task for net in self.nets for task in net.inputs.centres}

    def net_for(self, task: int) -> Net:
        for net in self.nets:
            if task in net.inputs.centres:
                return net
        raise UserError(f"the model {self.name} was not trained on task {task}")

    def files(self) -> dict[str, bytes]:
        """The package's content by file name, with the description last."""
        nets = {
            entry["file"]: net.tflite for entry, net in zip(self.description["nets"], self.nets, strict=True)
        }
        return nets | {DESCRIPTION: json.dumps(self.description, allow_nan=False).encode() + b"\n"}

    def answer(self, task: int, features: dict[str, float]) -> list[float]:
        net = self.net_for(task)
        scores = net.inputs.standardise(net.inputs.pick([features]), np.array([task]))
        probabilities: list[float] = softmax(net.logits(scores))[0].tolist()
        return probabilities


def load_model(folder: Path | None = None) -> Model:
    """Load a package, by default the shipped one, and prove it whole and fit for this release."""
    folder = folder or SHIPPED
    path = folder / DESCRIPTION
    try:
        fields = json.loads(read_bytes(path))
        if fields["format"] > FORMAT:
            raise UserError(f"{path}: made by a newer release; update this one")
        if fields.pop("sha256") != _fingerprint(fields):
            raise UserError(f"{path}: the model is damaged: the description does not match its hash")
        if fields["feature_version"] != FEATURE_VERSION:
            raise UserError(
                f"{path}: made for feature version {fields['feature_version']}, but this release measures "
                f"version {FEATURE_VERSION}; train it again"
            )
        model = Model(
            method=fields["method"],
            sensor=SensorKind(fields["sensor"]),
            nets=tuple(_load_net(folder, entry) for entry in fields["nets"]),
            healthy={int(task): typical for task, typical in fields["healthy"].items()},
            training=fields["training"],
            metrics=fields["metrics"],
            known_answers=fields["known_answers"],
        )
        for known in model.known_answers:
            answer = model.answer(known["task"], known["features"])
            if not np.allclose(answer, known["probabilities"], rtol=0, atol=_KNOWN_ANSWER_TOLERANCE):
                raise UserError(f"{path}: the model fails its known answer for task {known['task']}")
    except (ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
        raise UserError(f"{path}: the model is damaged: {type(error).__name__}: {error}") from error
    return model


def _load_net(folder: Path, entry: dict[str, Any]) -> Net:
    path = folder / Path(entry["file"]).name
    tflite = read_bytes(path)
    if _sha256(tflite) != entry["sha256"]:
        raise UserError(f"{path}: the model is damaged: this file does not match its hash")
    return Net(tflite, Inputs.from_json(entry))


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _fingerprint(fields: dict[str, Any]) -> str:
    return _sha256(json.dumps(fields, sort_keys=True).encode())
