"""The script that `heavy.run` starts. It caps itself before it imports the work."""

import io
import json
import pickle
import resource
import sys
from pathlib import Path
from pkgutil import resolve_name

SECONDS = 10
MEMORY_BYTES = 180 * 2**20


def _outcome_of(work: str, arguments: str) -> object:
    source = sys.stdin.buffer if sys.stdin.buffer.seekable() else io.BytesIO(sys.stdin.buffer.read())
    try:
        return resolve_name(work)(source, *json.loads(arguments))
    except MemoryError:
        return MemoryError()
    except Exception as error:
        return error if type(error).__module__.startswith("providers.") else ValueError(type(error).__name__)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (2 * SECONDS, 2 * SECONDS))  # in case the bot is killed meanwhile
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.path.insert(0, str(Path(__file__).parents[1]))
    pickle.dump(_outcome_of(*sys.argv[1:]), sys.stdout.buffer)
