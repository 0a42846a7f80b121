# The server, with the owner's command line beside it. See docs/deployment.md.
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --locked --profile dist -p bardo-a2a -p golem-tools

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/bardo bardo \
    && install -d -o bardo -g bardo -m 0700 /var/lib/bardo
COPY --from=build /src/target/dist/bardo-a2a /src/target/dist/golem-tools /usr/local/bin/
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
ENV BARDO_HOME=/var/lib/bardo BARDO_CACHE_DIR=/var/lib/bardo/cache
# Without this store, a new container would forget the budgets and any halt.
VOLUME /var/lib/bardo
EXPOSE 3000
ENTRYPOINT ["bardo-a2a", "--host", "0.0.0.0"]
