"""Where the noise comes from, and how large a run has to be."""
