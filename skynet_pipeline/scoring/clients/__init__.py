"""The result files of other evaluation tools, with one module for each tool."""
