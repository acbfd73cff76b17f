"""Finding what a run reads: its targets, their source files, and the images that those name."""
