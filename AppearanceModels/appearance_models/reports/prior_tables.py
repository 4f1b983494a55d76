"""A prior's numbers, as tables whose rows map each column's name to a value."""

from typing import Any

import numpy as np

from ..prior import fusion
from ..prior.criteria_table import REGULARISERS, CriteriaTable
from ..prior.legend import described, two_sided_means
from ..prior.model import MultimodalPrior
from ..prior.settings import CRITERIA

Rows = list[dict[str, Any]]


def mode_rows(prior: MultimodalPrior) -> Rows:
    """Every mode, the largest first."""
    rows: Rows = [
        {"mode": mode.name, "share": mode.share, "description": described(prior, profile)}
        | {"subject_count": len(mode.subjects), "subjects": "; ".join(mode.subjects)}
        for mode, profile in zip(prior.modes, two_sided_means(prior), strict=True)
    ]
    return sorted(rows, key=lambda row: -row["share"])


def profile_rows(prior: MultimodalPrior) -> Rows:
    place = "feature" if prior.protocol.custom_feature else "offset_mm"
    unit = "_hu" * (
        prior.protocol.ct and not (prior.protocol.custom_feature or prior.protocol.normalises(prior.settings))
    )
    return [
        {"mode": mode.name, place: offset, f"mean{unit}": mean, f"sd{unit}": sd}
        for mode in sorted(prior.modes, key=lambda mode: -mode.share)
        for offset, mean, sd in zip(prior.offsets, mode.mean, mode.sd, strict=True)
    ]


def subject_rows(prior: MultimodalPrior) -> Rows:
    """The equivalence table: each subject's own modes, and what they are merged into."""
    return [
        {"subject": name, "own_mode": number, "share": share, "merged_into": prior.modes[group].name}
        | {"auto_beta": prior.subjects[owner].clustering.auto_beta}
        for (name, number), share, group, owner in zip(
            _own_names(prior), prior.own_modes.weights, prior.groups, prior.owners, strict=True
        )
    ]


def overlap_rows(prior: MultimodalPrior) -> Rows:
    """Each pair of modes of different subjects."""
    names, indices = _own_names(prior), fusion.jaccard_indices(prior.own_modes)
    columns = ("subject", "own_mode", "other_subject", "other_mode", "jaccard")
    return [
        dict(zip(columns, (*names[one], *names[other], indices[one, other]), strict=True))
        for one, other in np.argwhere(prior.owners[:, None] < prior.owners)
    ]


def criteria_rows(table: CriteriaTable) -> Rows:
    return [
        {"subject": table.subject, "side": side, "regulariser": regulariser.kind, "h": regulariser.h}
        | dict(zip(CRITERIA, counts.tolist(), strict=True))
        for side, block in zip(table.sides, table.counts, strict=True)
        for regulariser, counts in zip(REGULARISERS, block, strict=True)
    ]


def _own_names(prior: MultimodalPrior) -> list[tuple[str, int]]:
    return [(each.name, number + 1) for each in prior.subjects for number in range(each.clustering.mode_count)]
