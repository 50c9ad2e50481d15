"""The values that every stage exchanges, and what all kernels share."""
