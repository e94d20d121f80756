"""What the judge verbs return, and how each says it."""
