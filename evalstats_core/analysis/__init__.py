"""The verbs: a table in, a result out."""
