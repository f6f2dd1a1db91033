"""A worker's entry point: `python -m explorer.engine.worker`, with its socket as standard input."""

import gc
import sys

from explorer.processes.connection import Connection


def main() -> None:
    connection = Connection()
    gc.disable()  # collecting while torch loads finds nothing and takes a fifth of the time
    from explorer.engine.messages import Ready

    try:
        from explorer.engine.work import Work
    except Exception as error:
        from explorer.system.libraries import advice_for_torch

        reason = f"torch could not be loaded: {str(error).rstrip('. ')}. {advice_for_torch()}"
        connection.send(Ready(reason), wait=True)
        return
    gc.freeze()
    gc.enable()
    connection.send(Ready())
    Work(connection, announces_work=sys.argv[1] == "1").serve()


if __name__ == "__main__":
    main()
