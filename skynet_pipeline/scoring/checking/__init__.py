"""A few marks by a person, which correct all the others: the draw, the sheet and the estimate."""
