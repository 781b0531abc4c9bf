# A portal whose parts share no disk. See docs/operating.md.
name: kgportal

x-portal: &portal
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 15s
  environment:
    DATABASE_URL: postgresql://kgportal:${POSTGRES_PASSWORD:?}@database/kgportal
    CELERY_BROKER_URL: redis://queue:6379/0
    KGPORTAL_S3_BUCKET: kgportal
    KGPORTAL_S3_ENDPOINT: http://files:8333
    AWS_ACCESS_KEY_ID: kgportal
    AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?}
    AWS_DEFAULT_REGION: us-east-1
    KGPORTAL_OXIGRAPH_URL: http://sparql:7878
    KGPORTAL_SECRET_KEY: ${KGPORTAL_SECRET_KEY:?}
    KGPORTAL_URL: ${KGPORTAL_URL:-}
    KGPORTAL_LOG_FORMAT: json
  depends_on:
    database: {condition: service_healthy}
    queue: {condition: service_healthy}
    files: {condition: service_healthy}
    sparql: {condition: service_started}

services:
  web:
    <<: *portal
    command: kgportal serve --only web --host 0.0.0.0
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 60s

  worker:
    <<: *portal
    command: kgportal worker
    deploy: {replicas: 2}

  scheduler:
    <<: *portal
    command: kgportal serve --only scheduler

  # Oxigraph's server is installed with kgportal, so that the two are upgraded together.
  sparql:
    build: .
    init: true
    restart: unless-stopped
    command: oxigraph serve --location sparql --bind 0.0.0.0:7878 --timeout-s 30
    volumes: ["sparql:/var/lib/kgportal"]

  database:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: kgportal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck: {test: [CMD, pg_isready, --host=127.0.0.1], interval: 5s, start_period: 60s}

  # It needs no volume: the portal sends lost runs again.
  queue:
    image: redis:7
    restart: unless-stopped
    healthcheck: {test: [CMD, redis-cli, ping], interval: 5s}

  # It makes the bucket at the first write.
  files:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: server -s3 -dir=/data -ip=127.0.0.1 -s3.ip.bind=0.0.0.0
    environment:
      AWS_ACCESS_KEY_ID: kgportal
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?}
    volumes: ["files:/data"]
    healthcheck: {test: [CMD, wget, -qO-, "http://127.0.0.1:8333/healthz"], interval: 5s, start_period: 60s}

volumes:
  database:
  files:
  sparql:
