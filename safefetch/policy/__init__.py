"""What may be fetched: the policy's models and the pure URL and address rules. No sockets."""
