"""`python -m tools.bench [MEASURE…]`. Exits non-zero if a goal is missed."""

import asyncio
import sys

from sandbox import postgres
from sandbox.stage import Stage
from tools.bench.blog import blog
from tools.bench.chatting import big_crowd, crowd, fair_queue, far, group, history, picture, turn
from tools.bench.choosing import check, sketches
from tools.bench.erasing import forget
from tools.bench.heavy_input import heavy_input
from tools.bench.large_store import large_store, search, search_postgres
from tools.bench.lettering import letter
from tools.bench.machines import painters, takeover
from tools.bench.sets import a_set, long_set

NEED_POSTGRES = (search_postgres, painters, takeover)
ALL = (
    turn,
    picture,
    sketches,
    check,
    letter,
    a_set,
    long_set,
    blog,
    far,
    crowd,
    big_crowd,
    group,
    history,
    large_store,
    search,
    fair_queue,
    heavy_input,
    forget,
    *NEED_POSTGRES,
)
MEASURES = {measure.__name__: measure for measure in ALL}


async def main(names: list[str]) -> str | None:
    """Names the goals that are missed."""
    missed = []
    for name in names:
        if MEASURES[name] in NEED_POSTGRES and not postgres.SERVER:
            print(f"{name}: not measured, because it needs PostgreSQL")
            continue
        async with Stage(tiny_pictures=True) as stage:
            for figure in await MEASURES[name](stage):
                goal = "" if figure.at_most is None else f"at most {figure.at_most:g}"
                goal += "" if figure.at_least is None else f"at least {figure.at_least:g}"
                print(f"{figure.name:72}{figure.value:8.2f}  {goal}{'  MISSED' if figure.misses else ''}", flush=True)
                missed += [f"\n  {name}: {figure.name}"] if figure.misses else []
    return f"These goals are missed:{''.join(missed)}" if missed else None


if __name__ == "__main__":
    if set(sys.argv[1:]) - set(MEASURES):
        sys.exit(f"The measures are: {' '.join(MEASURES)}")
    sys.exit(asyncio.run(main(sys.argv[1:] or list(MEASURES))))
