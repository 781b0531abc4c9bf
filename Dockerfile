FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/kgportal \
    && /opt/kgportal/bin/pip install --no-cache-dir --constraint /source/constraints.txt '/source[s3]'

FROM python:3.13-slim
COPY --from=build /opt/kgportal /opt/kgportal
RUN useradd --system --create-home --home-dir /var/lib/kgportal kgportal
USER kgportal
WORKDIR /var/lib/kgportal
ENV PATH=/opt/kgportal/bin:$PATH KGPORTAL_HOME=/var/lib/kgportal
EXPOSE 8000
CMD ["kgportal", "serve", "--host", "0.0.0.0"]
