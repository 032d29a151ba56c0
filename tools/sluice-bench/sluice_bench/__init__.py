"""The implementation of sluice-bench."""
