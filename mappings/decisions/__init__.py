"""What a curator can decide. Each function is one entry in the history."""
