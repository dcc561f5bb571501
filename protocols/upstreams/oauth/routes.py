"""The addresses at which people connect to upstreams."""

from fanlight.capabilities.features.manifest import OWN_PREFIX

CONNECTIONS_PATH = f"{OWN_PREFIX}connections"
START_PATH = f"{CONNECTIONS_PATH}/start"
CALLBACK_PATH = f"{CONNECTIONS_PATH}/callback"
CLIENT_PATH = f"{CONNECTIONS_PATH}/client.json"
