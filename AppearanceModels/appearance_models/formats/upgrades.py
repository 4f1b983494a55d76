"""From each old version of a format to the next. The numbers here are those of old files, and never change."""

import base64
from collections.abc import Callable
from typing import Any

import numpy as np

Reader = Callable[[str], np.ndarray]


def model_from_1(content: Any, read: Reader) -> None:
    _rename(content, deformable="aam", labeller="classifier", norms="usual")
    _rename(content["usual"], glance="coarse_score", presence="detection_score")
    _rename(content["classifier"]["layout"], reaches="band_widths")
    content["modality"] = _modality(content["usual"].pop("modality"))
    far = [[0, 0, 33], [1, 2, 57], [2, 5, 33], [3, 3, 7], [4, 0, 1], [4, 3, 7]]
    near = [[0, 0, 93], [1, 3, 7], [3, 0, 19], [3, 3, 19], [4, 0, 7], [4, 3, 19]]
    content["classifier"]["layout"]["features"] = {
        "stencils": [far, near],
        "blurs": [1, 2.5],
        "anisotropy": 0.6,
        "frequencies": [1, 2.5],
        "midline": 0.05,
    } | {"intensity_scale": 28, "own_scale": 100, "any_scale": 60, "position_scale": 50, "settled": 0.005}


def prior_from_1(content: Any, read: Reader) -> None:
    protocol, inspector = content["protocol"], content["inspector"]
    protocol |= {"members": protocol["labels"], "modality": _modality(protocol["modality"])}
    protocol["window"] = [1.5 * each for each in range(-8, 9)]
    content |= {"likelihood": inspector["atlas"], "networks": inspector["networks"]}
    content["examples"] = {
        each["name"]: each["rehearsal"] | {"features": each["rehearsal"]["cues"], "level": each["level"]}
        for each in content["subjects"]
    }
    content["features"] = (
        {"profile": [1.5 * each for each in range(-14, 15)], "edges": [-8, -4, -1.5, 0, 1.5, 4, 8], "lookouts": [6, 15]}
        | {"gradient_distance": 1.5, "gain": 10, "hounsfield_span": 1000, "bins": 64, "bulge_rounds": [2, 6, 20, 44]}
        | {"rounds": [2, 2, 8, 4, 3, 12, 4], "scales": [32, 60, 30, 10, 12, 40], "shifts": [-6, -3, -1, 0, 1, 3, 6]}
        | {"h": 0.02, "likelihood_scales": [30, 12, 8]}
        | {"levels": [-14, -10, -7, -5, -3, -1.5, -0.5, 0.5, 1.5, 3, 5, 7, 10, 14]}
    )


def fit_from_1(content: Any, read: Reader) -> None:
    _rename(content, presence="detection_score")
    content["modality"] = _modality(content["modality"])


def batch_from_1(content: Any, read: Reader) -> None:
    _rename(content, scans="source")
    for each in content["outcomes"]:
        if structures := each["structures"]:
            doubtful = [own["name"] for own in structures if own["doubtful"]]
            each["summary"] = each | {"score": min(own["confidence"] for own in structures), "doubtful": doubtful}


def triage_from_1(content: Any, read: Reader) -> None:
    failures = (message.partition(": is not inspected: ") for message in content["skipped"])
    content["outcomes"] = [{"name": name, "status": "failed", "message": cause} for name, _, cause in failures]
    for each in content["findings"]:
        regions = [
            own
            | _words(own, content["structure"])
            | {
                "position_lps_mm": read(own["position"]).tolist(),
                "area_mm2": own["area"],
                "distance_mm": own["distance"],
            }
            for own in each["regions"]
        ]
        pictures = [base64.b64encode(read(name).tobytes()).decode() for name in each["pictures"]]
        summary = _verdict(each, content["structure"]) | {
            "score": each["score"],
            "regions": regions,
            "pictures": pictures,
        }
        content["outcomes"].append({"name": each["name"], "status": "inspected", "summary": summary})


def inspection_from_1(content: Any, read: Reader) -> None:
    content |= _verdict(content, "") | {"regions": [each | _words(each, "") for each in content["regions"]]}


def state_key_from_1(key: str) -> str:
    """Version 1 named a parameter after its class."""
    renamed = {
        "Models.chosen": "model.chosen",
        "Priors.chosen": "model.chosen",
        "Review.judge": "review.prior",
        "Batch.scans": "cases.folder",
        "Worklist.own_subjects": "ranking.own_subjects",
    }
    owners = {
        "Models": "training",
        "Priors": "building",
        "Batch": "cases",
        "Worklist": "cases",
        "OpenCase": "cases",
        "Stepper": "steps",
    }
    owner, _, name = key.partition(".")
    return renamed.get(key) or f"{owners.get(owner, owner.lower())}.{name}"


def _rename(record: dict[str, Any], **names: str) -> None:
    record |= {new: record.pop(old) for old, new in names.items()}


def _verdict(inspected: dict[str, Any], name: str) -> dict[str, Any]:
    structure = {"name": name, "score": inspected["score"], "doubtful": bool(inspected["regions"])}
    return {"structures": [structure | {"volume_ml": 0, "remark": ""}], "remark": ""}


def _words(region: dict[str, Any], name: str) -> dict[str, Any]:
    length, kind = abs(region["distance"]), "leak" if region["distance"] < 0 else "dent"
    words = {"structure": name, "kind": kind, "other": "", "place": "", "volume_ml": region["area"] * length / 2000}
    return words | {"description": f"{kind}, {length:.2g} mm {region['direction']}"}


def _modality(guess: str) -> dict[str, Any]:
    return {"declared": "", "hounsfield": {"CT": True, "not CT": False}.get(guess)}
