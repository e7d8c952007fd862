FROM python:3.12-slim

COPY requirements.txt /src/
RUN pip install --no-cache-dir --requirement /src/requirements.txt
COPY . /src
RUN pip install --no-cache-dir --no-deps /src \
    && useradd --system --uid 10001 inkbot \
    && install --directory --owner inkbot /data

USER inkbot
WORKDIR /data
VOLUME /data
ENTRYPOINT ["inkbot"]
