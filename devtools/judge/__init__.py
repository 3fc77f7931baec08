"""Rebuilds the trained layer of the judge: `make judge`."""
