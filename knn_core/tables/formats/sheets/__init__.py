"""A program that turns one sheet into CSV. `workbook.py` runs it, and says why it is a separate one.

It imports nothing else of the product, so that it starts at once.
"""
