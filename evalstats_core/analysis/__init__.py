"""What the features share: the study, its endpoints, scores, contrasts and the family of tests."""
