"""A harness's custom metrics: finds rows that give each figure, or says that there are none."""
