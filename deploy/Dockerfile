# From the top of the repository: docker build --file deploy/Dockerfile --tag wayfield .
FROM python:3.12.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/wayfield && /opt/wayfield/bin/pip install --no-cache-dir /source

FROM python:3.12.11-slim-bookworm
COPY --from=build /opt/wayfield /opt/wayfield
RUN useradd --uid 10001 --create-home wayfield && install --directory --owner wayfield /data /var/cache/wayfield
ENV PATH=/opt/wayfield/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/wayfield \
    WAYFIELD_DATA_DIR=/data \
    WAYFIELD_HTTP_HOST=0.0.0.0
USER 10001
WORKDIR /home/wayfield
# Compile the kernels now. On another kind of processor numba compiles them again at start-up.
RUN python -c "from streams.camera import warm_up; warm_up()"
VOLUME /data
EXPOSE 9464
ENTRYPOINT ["wayfield"]
CMD ["worker"]
