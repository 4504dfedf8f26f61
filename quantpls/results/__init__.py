"""What a study found, in memory and as a run folder."""
