"""Every setting, declared once: the classes, study files and the reference page all follow from these."""
