"""Files and frames in; a validated panel, with its calendar and labels, out."""
