"""Methods outside the benchmark: fitted on everyone, saved, applied, or used in scikit-learn."""
