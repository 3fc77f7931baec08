"""The command line. It parses arguments, calls an operation and prints the result.

The core's commands are here. Each feature has its own `commands`, which `main.py` lists.
"""
