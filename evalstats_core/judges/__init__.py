"""Model judges against human labels: agreement, corrected scores, and which labels to collect."""
