"""Write the trees of a short table in XGBoost's JSON, so that all models are saved alike."""

from typing import Any

import msgspec
import numpy as np

from featsieve.arrays import Floats
from featsieve.models.boosting import tree_kernels as node
from featsieve.models.boosting.settings import objectives_for
from featsieve.models.boosting.short_tables import Grown

NO_PARENT = 2**31 - 1
CATEGORY_FIELDS = ("categories", "categories_nodes", "categories_segments", "categories_sizes")


def as_json(grown: Grown, n_columns: int, n_classes: int) -> str:
    """The first round's leaves take in the starting value, so the base score is neutral."""
    n_trees, n_outputs = len(grown.trees), len(grown.start)
    starts = np.pad(grown.start, (0, n_trees - n_outputs))
    model = {
        "gbtree_model_param": {"num_parallel_tree": "1", "num_trees": str(n_trees)},
        "iteration_indptr": list(range(0, n_trees + 1, n_outputs)),
        "tree_info": [tree % n_outputs for tree in range(n_trees)],
        "trees": [_tree(at, own, starts[at], n_columns) for at, own in enumerate(grown.trees)],
    }
    learner = {
        "attributes": {},
        "gradient_booster": {"name": "gbtree", "model": model},
        "learner_model_param": {
            "base_score": str([0.5 * (n_classes == 2)] * n_outputs),
            "num_class": str(n_outputs * (n_outputs > 1)),
            "num_feature": str(n_columns),
            "num_target": "1",
        },
        "objective": {
            "name": objectives_for(n_classes)[0],
            "reg_loss_param": {"scale_pos_weight": "1"},
            "softmax_multiclass_param": {"num_class": str(n_outputs)},
        },
    }
    return msgspec.json.encode({"learner": learner, "version": [3, 1, 0]}).decode()


def _tree(number: int, nodes: Floats, start: float, n_columns: int) -> dict[str, Any]:
    facts, whole = nodes.T.round(9), nodes.T.astype(np.intp)
    left = whole[node.LEFT]
    values = np.where(left < 0, facts[node.STEP] + start, facts[node.CUT] + 1).tolist()
    return {
        "id": number,
        "tree_param": {
            "num_deleted": "0",
            "num_feature": str(n_columns),
            "num_nodes": str(len(nodes)),
            "size_leaf_vector": "1",
        },
        "left_children": left.tolist(),
        "right_children": (left + (left >= 0)).tolist(),
        "parents": [NO_PARENT, *whole[node.PARENT, 1:].tolist()],
        "split_indices": whole[node.COLUMN].tolist(),
        "split_conditions": values,
        "split_type": [0] * len(nodes),
        "default_left": whole[node.MISSING_LEFT].tolist(),
        "base_weights": facts[node.STEP].tolist(),
        "loss_changes": facts[node.GAIN].tolist(),
        "sum_hessian": facts[node.COVER].tolist(),
    } | {field: [] for field in CATEGORY_FIELDS}
