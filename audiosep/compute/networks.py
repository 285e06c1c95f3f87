"""Running a trained network, with ONNX Runtime."""

import os
import threading
from pathlib import Path
from typing import Any

import numpy as np


class Network:
    """Loaded when first called. It runs on the caller's thread, so the thread count never changes a result."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._session: Any = None
        self._lock = threading.Lock()

    def __call__(self, **inputs: np.ndarray) -> list[np.ndarray]:
        with self._lock:
            if self._session is None:
                self._session = _open(self.path)
        arrays = {name: np.ascontiguousarray(array, np.float32) for name, array in inputs.items()}
        return self._session.run(None, arrays)


def _open(path: Path) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports to its maker as soon as it is imported
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # every call has its own shapes
    options.log_severity_level = 3  # errors
    return onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])
