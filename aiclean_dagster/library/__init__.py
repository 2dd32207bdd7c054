"""The standard side: templates, intake with its exact match, business tables and their tree nodes."""
