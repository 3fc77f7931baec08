"""The optional engines, each in a module that is imported only when the config enables it.

An engine's module is named as in the config, and has a class `Scanner` that takes its settings and
fits `interface.Engine`. `runner` loads and runs them.
"""
