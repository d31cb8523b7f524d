"""The statistical tests that a hypothesis can register: one subclass of `StatisticalTest` in each file.

A new file here is found without being listed; see docs/contributing/adding.md.
Whatever reads a plan imports every file here,
remote workers included, so import NumPy, SciPy and the methods of `labwright.stats` inside the function that uses them.
"""

import pkgutil
from importlib import import_module

from labwright.experiments.statistical_tests.base import StatisticalTest


def _find_tests() -> list[type[StatisticalTest]]:
    """Import every file of this package, and return the test classes that declare a `kind`."""
    found = []
    for entry in pkgutil.iter_modules(__path__):
        module = import_module(f"{__name__}.{entry.name}")
        for value in vars(module).values():
            is_a_test = isinstance(value, type) and issubclass(value, StatisticalTest)
            if is_a_test and value.__module__ == module.__name__ and "kind" in value.model_fields:
                found.append(value)
    return found


TESTS = _find_tests()
