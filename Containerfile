# Run scripts/build-static.sh first: it lays out target/image.
FROM scratch
COPY target/image/ /
# A number, because `runAsNonRoot` refuses to start an image whose user is a name.
USER 65534:65534
WORKDIR /work
ENTRYPOINT ["/policy-generator"]
