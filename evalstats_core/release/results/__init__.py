"""What the release verbs return. A short wording lives here with its result."""
