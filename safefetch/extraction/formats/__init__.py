"""A reader for each format. `table.py` lists them."""
