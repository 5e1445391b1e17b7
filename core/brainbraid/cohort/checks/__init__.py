"""What would leak a label or a subject across folds."""
