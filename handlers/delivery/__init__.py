"""Brings people what they bought. `courier` watches the ledger, and `sending` has the messages."""
