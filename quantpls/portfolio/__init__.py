"""Signal analysis, target weights, accounting and performance."""
