# Untested: no container engine is part of the project's checks.
FROM python:3.15-slim AS build
COPY . /source
RUN python -m venv /opt/taskinbox \
 && /opt/taskinbox/bin/pip install --no-cache-dir -c /source/constraints.txt "/source[otel]"

FROM python:3.15-slim
COPY --from=build /opt/taskinbox /opt/taskinbox
RUN useradd --uid 10001 --create-home taskinbox
USER 10001
WORKDIR /home/taskinbox
ENV PATH=/opt/taskinbox/bin:$PATH TASKINBOX_HOST=0.0.0.0
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz', timeout=5)"]
ENTRYPOINT ["taskinbox"]
CMD ["serve"]
