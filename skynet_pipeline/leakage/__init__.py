"""The ways in which a case can give a test case away. Start at `audit`."""
