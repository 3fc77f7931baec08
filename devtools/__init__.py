"""What tests and benchmarks need besides Python packages."""
