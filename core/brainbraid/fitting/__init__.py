"""Fitting one method to one set of training subjects. The evaluation rules are enforced here."""
