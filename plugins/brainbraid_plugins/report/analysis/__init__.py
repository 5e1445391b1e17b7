"""What the report works out from stored results, as DataFrames and plain values."""
