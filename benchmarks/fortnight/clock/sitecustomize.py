"""Moves the clock of each Python process that has this folder on its PYTHONPATH."""

import importlib
import os
import sys
import time

# time-machine would import pytest for its plugin, which takes longer than a hook does.
sys.modules["pytest"] = None
time_machine = importlib.import_module("time_machine")
time_machine.travel(time.time() + float(os.environ["CLOCK_OFFSET"])).start()
