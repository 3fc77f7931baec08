"""Installs programs from conda-forge."""

import shutil
import subprocess
import sys
from pathlib import Path


def create(prefix: Path, *packages: str, otherwise: str = "") -> None:
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        sys.exit(f"Install micromamba or conda{otherwise}.")
    channel = ["--override-channels", "-c", "conda-forge"]
    subprocess.run([conda, "create", "-y", "-q", "-p", prefix, *channel, *packages], check=True)
