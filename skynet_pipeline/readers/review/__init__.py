"""A review workbook that has come back. `exports/xlsx.py` writes one."""
