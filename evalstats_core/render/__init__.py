"""One description of a result, and the formats that draw it. No statistics."""
