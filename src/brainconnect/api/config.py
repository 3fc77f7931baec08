"""Forwards to `brainconnect.config`, for the modules that still import it from here."""

from brainconnect.config import load as load
