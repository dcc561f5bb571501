-- A file as schema version 1 wrote it. Every later release must open it, so never edit this.
-- Ada is confirmed, with the unsubscribe token "leave"; Bob's mail is still queued.
PRAGMA application_id = 1180790345;
PRAGMA user_version = 1;
CREATE TABLE signups (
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
        );
CREATE INDEX signups_by_address ON signups (address);
CREATE INDEX signups_due ON signups (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX signups_expiring ON signups (expires_at) WHERE expires_at IS NOT NULL;
CREATE TABLE mails (
            confirm_digest TEXT PRIMARY KEY,
            unsubscribe_digest TEXT NOT NULL UNIQUE,
            signup_id INTEGER NOT NULL,  -- may name a sign-up that is gone
            address TEXT NOT NULL,
            sent_at REAL NOT NULL,
            unsubscribed_at REAL
        );
CREATE INDEX mails_by_address ON mails (address);
CREATE INDEX mails_by_time ON mails (sent_at);
CREATE TABLE calls (called_at REAL NOT NULL);
INSERT INTO signups VALUES (1, 'b5fc85e55755f9e0d030a10ab4429b6b2944855f9a0d60077fe832becbc41d72', 'Ada@example.com',
    '{"consent":{"contact":true,"share":true},"name":"Åda","answers":{"Why?":"Engines"}}',
    'https://shop.example', 1767225600.0, NULL, 0, NULL, 1767226200.0);
INSERT INTO signups VALUES (2, '5ff860bf1190596c7188ab851db691f0f3169c453936e9e1eba2f9a47f7a0018', 'bob@example.com',
    '{"consent":{"contact":true,"share":false},"name":null,"answers":{}}',
    'https://shop.example', 1767226500.0, 1767226500.0, 0, NULL, NULL);
INSERT INTO mails VALUES ('3f267c2ab422e502bad8e60ff9e55666ec59b725e561bf1629c48a1578a08c79',
    'af193190b8d3cd14103e20e900378a2b76414ff6428065f3f8539b3577b22fdf', 1,
    'b5fc85e55755f9e0d030a10ab4429b6b2944855f9a0d60077fe832becbc41d72', 1767225601.0, NULL);
INSERT INTO calls VALUES (1767225600.0), (1767226500.0);
