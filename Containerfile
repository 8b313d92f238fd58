# Run scripts/build-static.sh first: it lays out target/image.
FROM scratch
COPY target/image/ /
USER nobody
WORKDIR /work
ENTRYPOINT ["/policy-generator"]
