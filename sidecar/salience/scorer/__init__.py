"""Signet's scorer: `score`, `train`, retraining from logs, and the checkpoint."""
