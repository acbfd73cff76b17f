"""The cells of a sheet or a CSV file, and how they become a table."""
