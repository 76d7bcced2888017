FROM python:3.11-slim AS build
# --build-arg EXTRAS=vision adds the detector, exported here so that the image still needs no network.
ARG EXTRAS=""
ENV QCUEGRAPH_CACHE_DIR=/opt/qcuegraph/cache ORT_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_TELEMETRY=1
COPY pyproject.toml README.md LICENSE /source/
COPY service /source/service
RUN python -m venv /opt/qcuegraph \
    && /opt/qcuegraph/bin/pip install --no-cache-dir "/source${EXTRAS:+[$EXTRAS]}" \
    && case "$EXTRAS" in *vision*) /opt/qcuegraph/bin/qcuegraph export-vision ;; esac
# Bytecode that is checked by its source's time goes stale if a builder changes those times, and every process then
# compiles its imports again. Some packages hold files that do not compile, which is no fault.
RUN python -m compileall -qq -f -j 0 --invalidation-mode unchecked-hash /opt/qcuegraph/lib || true

FROM python:3.11-slim
# For PDFs that do not hold their own fonts.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-liberation fonts-noto-cjk \
    && rm -r /var/lib/apt/lists/*
COPY --from=build /opt/qcuegraph /opt/qcuegraph
# MALLOC_ARENA_MAX keeps glibc from holding freed memory apart for each thread.
ENV PATH=/opt/qcuegraph/bin:$PATH QCUEGRAPH_CACHE_DIR=/opt/qcuegraph/cache MALLOC_ARENA_MAX=2 \
    PYTHONDONTWRITEBYTECODE=1 ORT_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_TELEMETRY=1
USER 10001:10001
EXPOSE 8000
# The empty ProxyHandler keeps HTTP_PROXY out of it. A `worker` passes this check only with `--port 8000`.
HEALTHCHECK --interval=10s --start-period=20s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/readyz', timeout=3)"]
ENTRYPOINT ["qcuegraph"]
CMD ["serve", "--host", "0.0.0.0"]
