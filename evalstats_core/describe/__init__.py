"""Each kind of result in words and tables: the one description that every format draws."""
