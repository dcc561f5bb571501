"""Where people answer for a call: the caller's own page, and the approvers' queue."""
