import atexit
import os
import sys

import checkout
import pytest


@pytest.fixture(scope="session", autouse=True)
def _plugin(qgis_app):
    checkout.start_qgis()


def pytest_sessionfinish(session, exitstatus):
    # QGIS never frees the exception of a failed run, nor the layers that its traceback holds, and
    # crashes on them as Python shuts down. So the process ends before that, with pytest's status.
    def leave():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(int(session.exitstatus))

    atexit.register(leave)
