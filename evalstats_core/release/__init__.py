"""Release decisions: a frozen plan, the gate, its receipt, and the ledger of both."""
