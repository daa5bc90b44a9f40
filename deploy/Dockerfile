# From the top of the repository: docker build --file deploy/Dockerfile --tag wayfield:0.1.0 .
ARG BASE=python:3.12.11-slim-bookworm

FROM $BASE AS build
COPY . /source
RUN sh /source/deploy/image/install.sh /source /opt/wayfield

FROM $BASE
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group wayfield && install --directory --owner wayfield --group wayfield /data /pictures
COPY --from=build /opt/wayfield /opt/wayfield
ENV PATH=/opt/wayfield/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    WAYFIELD_DATA_DIR=/data \
    WAYFIELD_HTTP_HOST=0.0.0.0
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 9464
ENTRYPOINT ["/opt/wayfield/bin/wayfield"]
CMD ["worker"]
