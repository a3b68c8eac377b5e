"""The tools that a model calls, and the gate that decides which of its calls run."""
