"""What we ask of the machine: git, whole-file writes, locks and model downloads."""
