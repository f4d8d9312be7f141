# A worker for a Temporal cluster. Untested: see docs/production.md for what it expects.
#   docker build -t dagtide-worker .
#   docker run --init -e TEMPORAL_ADDRESS -e DAGTIDE_STORE -v "$PWD/dags:/app/dags:ro" dagtide-worker
FROM node:20-bookworm-slim AS package
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm pack --pack-destination /tmp

FROM node:20-bookworm-slim
# Temporal's native client checks a server's certificate against the system's list.
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY --from=package /tmp/dagtide-*.tgz /tmp/
RUN npm install --omit=dev /tmp/dagtide-*.tgz && rm /tmp/dagtide-*.tgz && npm cache clean --force \
  && mkdir dags && chown node:node /app
USER node
# SIGTERM waits for running tasks, so give `docker stop` a --time as long as the longest of them.
ENTRYPOINT ["node_modules/.bin/dagtide"]
CMD ["worker"]
