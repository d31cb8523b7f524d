"""Spares a command the work that Python and the libraries do as they load, and that it has no use for."""

import gc
import os
import sys


def tune_process(command: str) -> None:
    """Set this process up for a command, before any library is loaded."""
    # Idle OpenBLAS threads would spin on every core. Their number, on which last digits depend, stays as it is.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # or it searches every installed package for one
    if command not in ("serve", "worker", "mcp"):  # these live long, and should free memory early
        gc.set_threshold(100_000)  # Searching the libraries for garbage as they load takes a tenth of the time.


def import_numpy() -> None:
    """Import NumPy so that its tools for Fortran and for tests load on first use, and not along with SciPy."""
    from importlib.util import LazyLoader, find_spec, module_from_spec

    import numpy as np

    for name in ("f2py", "testing"):
        if f"numpy.{name}" not in sys.modules and (spec := find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            sys.modules[spec.name] = module = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(np, name, module)
