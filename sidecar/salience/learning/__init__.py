"""What changes with use: feedback, replies, the weights of predictions, and simulated notes."""
