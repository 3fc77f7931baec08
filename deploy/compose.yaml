name: brainconnect

services:
  server:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [serve, --host, 0.0.0.0, --workers, "2", --allow-host, "${PUBLIC_HOST:-localhost}"]
    environment:
      BRAINCONNECT_DB: postgresql://brainconnect@database/brainconnect
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in deploy/.env}
    # For a TLS proxy on this host. The server itself speaks plain HTTP.
    ports:
      - 127.0.0.1:8787:8787
    volumes:
      - home:/data
    depends_on:
      database:
        condition: service_healthy
    init: true
    restart: unless-stopped
    stop_grace_period: 40s

  database:
    image: pgvector/pgvector:pg18
    command: [postgres, -c, shared_buffers=1GB]
    environment:
      POSTGRES_USER: brainconnect
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in deploy/.env}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, brainconnect]
      interval: 5s
      retries: 20
    volumes:
      - database:/var/lib/postgresql
    restart: unless-stopped

volumes:
  home:
  database:
