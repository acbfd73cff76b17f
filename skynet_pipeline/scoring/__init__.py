"""From a system's results to its score, and to whether another system is better."""
