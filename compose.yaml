# Untested: no container engine is part of the project's checks.
#
#   printf 'POSTGRES_PASSWORD=%s\nTASKINBOX_JWT_SECRET=%s\n' $(openssl rand -hex 32) $(openssl rand -hex 32) > .env
#   docker compose up --build
#   docker compose exec taskinbox taskinbox token ann --role finance --permission workflows:start

x-node: &node
  build: .
  environment:
    TASKINBOX_DATABASE_URL: postgresql://taskinbox:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}@postgres/taskinbox
    TASKINBOX_JWT_SECRET: ${TASKINBOX_JWT_SECRET:?Set TASKINBOX_JWT_SECRET}

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: taskinbox
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that runs during first-time set-up answers on the socket.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "taskinbox"]
      interval: 2s
      retries: 30
    restart: unless-stopped

  migrate:
    <<: *node
    command: ["migrate"]
    depends_on:
      postgres: {condition: service_healthy}

  taskinbox:
    <<: *node
    command: ["serve", "--definitions", "/definitions"]
    volumes:
      - ./examples:/definitions:ro
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      migrate: {condition: service_completed_successfully}
    stop_grace_period: 30s
    restart: unless-stopped

volumes:
  postgres:
