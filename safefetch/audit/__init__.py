"""What happened, for operators: log events, and a hash-chained file of them."""
