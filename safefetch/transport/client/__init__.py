"""What sits above the guard: robots.txt, the cache, retries and pacing. It opens no socket to a site."""
