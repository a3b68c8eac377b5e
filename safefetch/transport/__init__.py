"""The guard: the one path to the network. `client.Client` is its top, and `dial` opens its only sockets."""
