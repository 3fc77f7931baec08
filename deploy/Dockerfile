# From the repository's root: docker build -f deploy/Dockerfile -t brainconnect .
FROM python:3.13-slim

COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir "/source[postgres]" \
    && useradd --system --uid 10001 --home-dir /data brainconnect \
    && install -d -o brainconnect -m 700 /data

# The embedding model is downloaded on the first start, and kept in the volume.
ENV BRAINCONNECT_HOME=/data HF_HOME=/data/models
USER brainconnect
VOLUME /data
EXPOSE 8787
HEALTHCHECK --start-period=30s CMD ["python", "-c", \
    "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8787/health', timeout=10)"]
ENTRYPOINT ["brainconnect"]
CMD ["serve", "--host", "0.0.0.0"]
