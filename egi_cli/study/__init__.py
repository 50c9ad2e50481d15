"""Many runs at once: baselines, statistics and the report."""
