"""The fields of each form, built from the values that they edit."""
