"""What a capability is: its contract, its input and output, its failures and its services."""
