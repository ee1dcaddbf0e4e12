"""Models, code, tables and the report, out of a session."""
