"""What runs inside or around a harness."""
