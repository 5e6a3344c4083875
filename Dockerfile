# The server, with no agents. docs/deploying.md says how to run it and how to add them.

FROM python:3.12-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY catalog catalog
COPY desktop desktop
COPY hooks hooks
COPY server server
COPY skills skills
COPY web web
RUN python -m venv /opt/conductor \
    && /opt/conductor/bin/pip install --quiet --no-cache-dir --constraint constraints.txt '.[replicas]'

FROM python:3.12-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 --shell /bin/bash conductor \
    && install --directory --owner conductor --group conductor --mode 0700 /var/lib/conductor
COPY --from=build /opt/conductor /opt/conductor

ENV PATH=/opt/conductor/bin:$PATH \
    CONDUCTOR_DATA_DIR=/var/lib/conductor \
    CONDUCTOR_LISTEN=:8080
USER 1000
WORKDIR /home/conductor
VOLUME /var/lib/conductor
EXPOSE 8080

# Over the data directory's socket, so that it holds whichever port is chosen.
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "from conductor.cli.client import Client; Client(None).request('GET', '/api/health')"]

# Keepers detach, so the first process must reap them.
ENTRYPOINT ["tini", "--", "conductor"]
CMD ["serve"]
