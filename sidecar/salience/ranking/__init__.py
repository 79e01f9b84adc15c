"""Learning to rank, in pure numpy: no I/O and no clock."""
