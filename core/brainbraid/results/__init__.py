"""What a run found: its tables, and the folder that holds them."""
