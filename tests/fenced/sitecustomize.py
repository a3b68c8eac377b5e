"""conftest.py puts this folder on PYTHONPATH, which fences the Python processes that tests start."""

import fence

fence.install()
