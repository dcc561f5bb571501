"""Where A2A and its cards are."""

RPC_PATH = "/a2a"
REST_PATH = f"{RPC_PATH}/rest"
CARD_PATH = "/.well-known/agent-card.json"
LEGACY_CARD_PATH = "/.well-known/agent.json"
