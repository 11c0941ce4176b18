"""Threads, compiling, paths and zips: what any part may need."""
