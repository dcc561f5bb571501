"""Every feature's settings as one model, and where their values come from."""
