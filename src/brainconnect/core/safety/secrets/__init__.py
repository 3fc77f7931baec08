"""Finds secrets by what is said around a value and by how the value looks."""
