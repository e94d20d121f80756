"""What `pool`, `control_variate` and `bootstrap` return, and how each says it."""
