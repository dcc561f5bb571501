# docker build --tag fanlight .
# docker run --init --publish 8000:8000 --volume "$PWD/docs:/docs:ro" fanlight

FROM python:3.11-slim AS build
ARG EXTRAS=diagrams,formats,interest,model,oauth,opensearch,otel,upstreams
COPY . /source
RUN python -m venv /opt/fanlight \
    && /opt/fanlight/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[$EXTRAS]"

FROM python:3.11-slim
# For git sources.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --home-dir /var/lib/fanlight --create-home fanlight \
    && install --directory --owner fanlight --group fanlight --mode 700 /var/lib/fanlight/state
COPY --from=build /opt/fanlight /opt/fanlight
COPY deploy/healthcheck.py /opt/healthcheck.py
ENV PATH=/opt/fanlight/bin:$PATH \
    FANLIGHT_HOST=0.0.0.0 \
    FANLIGHT_CACHE_DIR=/var/lib/fanlight/cache \
    FANLIGHT_STATE_DIR=/var/lib/fanlight/state
VOLUME /var/lib/fanlight/state
USER 10001:10001
WORKDIR /var/lib/fanlight
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "/opt/healthcheck.py", "1"]
ENTRYPOINT ["fanlight"]
CMD ["serve", "/docs"]
