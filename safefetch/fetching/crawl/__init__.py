"""Reading a whole site. `crawler.py` is the place to start."""
