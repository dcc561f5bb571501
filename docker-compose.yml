# Two gateway replicas behind nginx, sharing a Redis. See docs/deployment.md.
#
#   DOCS=/path/to/docs docker compose up --build --wait

name: fanlight

x-gateway: &gateway
  build: .
  command: [serve, /docs]
  environment:
    FANLIGHT_REDIS_URL: redis://redis:6379/0
    # The proxy alone. The whole subnet would include the address that Docker gives the host.
    FANLIGHT_TRUSTED_PROXIES: 172.29.71.10
    # These come from your shell or from .env, and may be left unset.
    FANLIGHT_INDEX: ${FANLIGHT_INDEX:-}
    FANLIGHT_NAME: ${FANLIGHT_NAME:-}
    FANLIGHT_PUBLIC_URL: ${FANLIGHT_PUBLIC_URL:-}
    FANLIGHT_API_KEYS: ${FANLIGHT_API_KEYS:-}
    FANLIGHT_PRIVATE: ${FANLIGHT_PRIVATE:-}
    FANLIGHT_SECRET: ${FANLIGHT_SECRET:-}
    OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}
  volumes:
    - ${DOCS:-./docs}:/docs:ro
    # Approvals and paused programs go here if you run without Redis.
    - state:/var/lib/fanlight/state
  depends_on:
    redis:
      condition: service_healthy
  healthcheck:
    test: [CMD, python, /opt/healthcheck.py, "1"]
    interval: 5s
    timeout: 5s
    start_period: 60s
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Longer than the gateway's drain.
  stop_grace_period: 45s
  restart: unless-stopped

services:
  proxy:
    image: nginx:stable-alpine
    ports:
      # IPv4 only: Docker relays IPv6 callers from one address, and they would share a limit.
      - "0.0.0.0:${PORT:-8000}:8080"
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
    networks:
      front:
        ipv4_address: 172.29.71.10
    depends_on:
      gateway-1:
        condition: service_healthy
      gateway-2:
        condition: service_healthy
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/-/health"]
      interval: 5s
      timeout: 5s
    stop_grace_period: 45s
    restart: unless-stopped

  # Fixed addresses, so that nginx still finds a replica after its container is replaced.
  gateway-1:
    <<: *gateway
    networks:
      store:
      front:
        ipv4_address: 172.29.71.11

  gateway-2:
    <<: *gateway
    networks:
      store:
      front:
        ipv4_address: 172.29.71.12

  redis:
    image: redis:7-alpine
    # Votes, added sources and people's connections must outlast a restart.
    # Tasks and tokens stay under three quarters of maxmemory.
    command: [redis-server, --appendonly, "yes", --maxmemory, 256mb, --maxmemory-policy, volatile-lru]
    volumes:
      - redis:/data
    networks:
      store:
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      timeout: 5s
    restart: unless-stopped

  # See docs/large-docs.md. Only the other services can reach it, so it has no password.
  opensearch:
    profiles: [opensearch]
    image: opensearchproject/opensearch:3.5.0
    environment:
      discovery.type: single-node
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      DISABLE_SECURITY_PLUGIN: "true"
      OPENSEARCH_JAVA_OPTS: -Xms2g -Xmx2g
    volumes:
      - search:/usr/share/opensearch/data
    networks:
      store:
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9200/_cluster/health"]
      interval: 5s
      timeout: 5s
      start_period: 120s
    restart: unless-stopped

  # docker compose run --rm --build indexer
  indexer:
    profiles: [indexer]
    build: .
    command: [index, /docs, --to, "opensearch+http://opensearch:9200/docs"]
    volumes:
      - ${DOCS:-./docs}:/docs:ro
      - indexer:/var/lib/fanlight
    networks:
      store:
    healthcheck:
      disable: true
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  indexer:
  redis:
  search:
  state:

networks:
  front:
    ipam:
      config:
        - subnet: 172.29.71.0/24
  store:
    internal: true
