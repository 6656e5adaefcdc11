"""What the summary says of a survival target and its model."""

from featsieve.data.dataset import Dataset
from featsieve.results.summary import TargetSummary


def survival_target(data: Dataset) -> TargetSummary:
    return {
        "task": "survival",
        "classes": None,
        "positive": None,
        "events": int(data.observed["event"].sum()),
        "horizons": list(data.horizons),
    }
