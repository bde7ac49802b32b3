"""Times Pixloom beside its peers and the memory floor. Run with `python -m bench`."""
