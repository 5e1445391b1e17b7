"""Finding installed plugins and their components."""
