"""Finding, reading and writing files, local or remote."""
