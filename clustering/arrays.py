"""The types that kernels work on."""

from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
Record = Any  # one row of a table (see state/tables.py); kernels read and write its fields as attributes
