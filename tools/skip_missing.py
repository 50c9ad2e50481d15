"""A pytest plugin for `check-install`: a test that fails for want of an optional package skips."""

import re
from collections.abc import Generator
from importlib.util import find_spec
from typing import Any

import pytest

_OPTIONAL = "click_extra", "gensim", "torch"


def _skip_if_missing(report: Any) -> Any:
    if report.failed:
        for package in _OPTIONAL:
            complaint = rf"(No module named '|needs ){package}\b"
            if re.search(complaint, report.longreprtext) and find_spec(package) is None:
                report.outcome, report.longrepr = "skipped", (report.fspath, 0, f"needs {package}")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report() -> Generator[None, Any, Any]:
    return _skip_if_missing((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport() -> Generator[None, Any, Any]:
    return _skip_if_missing((yield))
