import numpy as np
import pytest
from scipy import sparse

import audiosep
from audiosep import factorize

from support import planted

V, TRUE_W, TRUE_H = planted(noise=0.1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"V": [[1, -2]]}, r"V\[0, 1\] is -2"),
        ({"V": [[1], [np.nan]]}, r"V\[1, 0\] is nan.*weights"),
        ({"V": [[np.inf]]}, r"V\[0, 0\] is inf"),
        ({"V": sparse.csr_array([[0, -1]]), "loss": "kl"}, r"V\[0, 1\] is -1"),
        ({"V": np.ones((0, 3))}, "V is empty"),
        ({"V": [1, 2]}, r"V has shape \(2,\)"),
        ({"V": [[1], [1, 2]]}, "different lengths"),
        ({"V": [[1j]]}, "abs"),
        ({"V": sparse.eye_array(3)}, "sparse.*loss='is'"),
        ({"V": V * 1e200, "loss": 2}, "overflow"),
        ({"rank": 0}, "rank is 0"),
        ({"rank": 2.5}, "rank is 2.5"),
        ({"rank": 10**9}, "rank is 1000000000"),
        ({"loss": "l1"}, "loss is 'l1'"),
        ({"W": np.ones((2, 3))}, r"W has shape \(2, 3\)"),
        ({"H": -TRUE_H}, r"H\[0, 0\]"),
        ({"fixed": True}, "no W"),
        ({"W": TRUE_W, "fixed": [7]}, r"fixed is \[7\]"),
        ({"sparsity": -1}, "sparsity is -1"),
        ({"graph_weight": 1}, "no graph"),
        ({"graph": sparse.eye_array(90, k=1)}, "not symmetric"),
        ({"weights": 0 * V}, "weights are all zero"),
        ({"solver": "hals"}, "'hals' has no sound update with loss=0"),
        ({"solver": "als", "loss": 2, "smoothness": 1}, "'als' has no sound update with smoothness"),
        ({"solver": "online", "l2": 1}, "'online' has no sound update with l2"),
        ({"loss": 3, "sparsity": 1}, "sparsity has no sound update for loss=3"),
        ({"init": "nndsvd", "restarts": 2}, "deterministic"),
        ({"threads": 0}, "threads is 0"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(audiosep.InputError, match=message):
        factorize(**({"V": V, "rank": 3} | arguments))
