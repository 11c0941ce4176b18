"""Text bitmaps, pixel tables, pictures and zips of them, loaded as sets of digits."""
