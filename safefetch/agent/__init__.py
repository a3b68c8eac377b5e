"""The tools that a model calls, and the gate that decides which of its calls run.

conversation.py is the public interface. Every call follows the path in calls.py, and is judged by the
pure rules in gate.py from the facts that are kept in state.py.
"""
