"""`python -m tools.crash`. Raises if a promise is broken."""

import argparse
import asyncio

from tools import crash

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=crash.__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2, help="bots to run side by side")
    for name, number in sorted(asyncio.run(crash.run(**vars(parser.parse_args()))).items()):
        print(f"{number:6} {name}")
    print("No request was lost, and no picture was bought twice.")
