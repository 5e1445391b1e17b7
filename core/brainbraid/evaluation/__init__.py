"""Who is held out when, and how predictions are scored."""
