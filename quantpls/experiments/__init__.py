"""What reruns a study: the audit, the placebo and the sweep."""
