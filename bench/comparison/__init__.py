"""The driver behind bench/compare."""
