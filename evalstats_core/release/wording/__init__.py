"""Plans, decisions and verifications in words, tables and figures."""
