"""The report's CSV files."""
