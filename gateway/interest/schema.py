"""The stored format. A release that changes it appends a step, and never edits one.

Times are POSIX seconds. `address` is the SHA-256 of the lower-case address, so that the rules
on mail can outlive the address itself.
"""

APPLICATION_ID = int.from_bytes(b"FanI")

# Step N takes a file from version N - 1 to version N.
STEPS = (
    (
        """CREATE TABLE signups (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            address TEXT NOT NULL,
            email TEXT NOT NULL,
            details TEXT NOT NULL,  -- JSON: consent, name and answers
            base_url TEXT NOT NULL,
            signed_up_at REAL NOT NULL,
            due_at REAL,  -- when to try its mail; null once that is sent
            refusals INTEGER NOT NULL DEFAULT 0,
            expires_at REAL,
            confirmed_at REAL
        )""",
        "CREATE INDEX signups_by_address ON signups (address)",
        "CREATE INDEX signups_due ON signups (due_at) WHERE due_at IS NOT NULL",
        "CREATE INDEX signups_expiring ON signups (expires_at) WHERE expires_at IS NOT NULL",
        """CREATE TABLE mails (
            confirm_digest TEXT PRIMARY KEY,
            unsubscribe_digest TEXT NOT NULL UNIQUE,
            signup_id INTEGER NOT NULL,  -- may name a sign-up that is gone
            address TEXT NOT NULL,
            sent_at REAL NOT NULL,
            unsubscribed_at REAL
        )""",
        "CREATE INDEX mails_by_address ON mails (address)",
        "CREATE INDEX mails_by_time ON mails (sent_at)",
        "CREATE TABLE calls (called_at REAL NOT NULL)",
    ),
)
VERSION = len(STEPS)
