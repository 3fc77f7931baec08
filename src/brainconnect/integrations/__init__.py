"""Adapters for agent frameworks. Each module needs its framework, which is installed apart."""
