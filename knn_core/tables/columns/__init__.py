"""Cells -> a schema and values: what each column holds, and what it is for."""
