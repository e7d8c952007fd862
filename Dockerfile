FROM python:3.12-slim

COPY requirements.txt /src/
RUN pip install --no-cache-dir --requirement /src/requirements.txt
COPY . /src
RUN pip install --no-cache-dir --no-deps /src \
    && useradd --system --uid 10001 inkbot \
    && install --directory --owner inkbot /data

ENV INKBOT_IN_DOCKER=1
USER inkbot
# Mount a volume here. Railway refuses a Dockerfile that declares one.
WORKDIR /data
# The arguments are inkbot's, unless they name a program: Dokku passes the Procfile's whole command.
ENTRYPOINT ["sh", "-c", "command -v -- \"$1\" >/dev/null && exec \"$@\"; exec inkbot \"$@\"", "sh"]
