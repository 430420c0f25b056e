"""`tradewind agent` checks its arguments, then becomes this."""

import sys
from pathlib import Path

from tradewind.agent.memory import import_aiohttp_lean

if __name__ == "__main__":
    import_aiohttp_lean()
    from tradewind.agent.main import main

    main(sys.argv[1], Path(sys.argv[2]) if sys.argv[2:] else None)
