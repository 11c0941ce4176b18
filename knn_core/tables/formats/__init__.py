"""Bytes, or a DataFrame -> named columns of cells."""
