"""Handwriting as bitmaps: from text files, arrays, pictures and drawings."""
