"""Speed and memory, measured as whole processes. docs/performance.md gives the method."""
