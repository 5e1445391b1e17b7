"""From a participants table and view files to one audited cohort."""
