import ast

import numpy as np
import pytest

from audiosep.compute.jit import aligned, source_digest
from audiosep.compute.lanes import BYTES

from support import ROOT, python

PACKAGE = {
    "__init__.py": "",
    "inner/__init__.py": "",
    "inner/kernels.py": """
from audiosep.compute.jit import kernel
from ..formulas import scaled

@kernel
def apply(x):
    return scaled(x)
""",
    "formulas.py": """
from audiosep.compute.jit import helper
from . import (
    constants,
)

@helper
def scaled(x):
    return constants.FACTOR * x
""",
    "constants/__init__.py": "from .factor import FACTOR",
    "constants/factor.py": "FACTOR = 2",
    "unrelated.py": "",
}


@pytest.fixture
def package(tmp_path):
    for name, source in PACKAGE.items():
        path = tmp_path / "toy" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(source)
    return tmp_path / "toy"


def test_the_cache_is_used_until_a_distant_constant_changes(package):
    code = "from toy.inner.kernels import apply; print(apply(1), len(apply.stats.cache_hits))"
    assert python(code, cwd=package.parent) == "2 0"
    assert python(code, cwd=package.parent) == "2 1"
    (package / "constants/factor.py").write_text("FACTOR = 30")
    assert python(code, cwd=package.parent) == "30 0"


@pytest.mark.parametrize("name", ["inner/kernels.py", "formulas.py", "constants/__init__.py", "unrelated.py"])
def test_the_digest_covers_just_what_is_imported(package, name):
    before = source_digest(package / "inner/kernels.py")
    (package / name).write_text(PACKAGE[name] + "\nEDITED = True")
    source_digest.cache_clear()
    assert (source_digest(package / "inner/kernels.py") == before) == (name == "unrelated.py")


def test_nothing_in_the_package_escapes_the_digest():
    """It follows relative imports, and only `kernel` adds it."""
    for path in (ROOT / "audiosep").rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        assert "cache=True" not in source or path.name == "jit.py", path
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert ast.unparse(node).split()[1].partition(".")[0] != "audiosep", path


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_aligned_arrays_hold_whole_vectors_on_cache_lines(dtype):
    arrays = [aligned((2, rows), dtype) for rows in range(1, 9)]
    assert [array.ctypes.data % 64 for array in arrays] == [0] * 8
    assert arrays[2].shape == (2, 3, BYTES // np.dtype(dtype).itemsize)
