"""The rows of the sources, which every reader ends in."""
