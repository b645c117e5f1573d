"""One shell in an ordinary process, with no fork and no isolation, for `augcourse check`.

Standard input gives the loopback port to connect to, and the token to send there first.
"""

import os
import socket

from augcourse.execution.server.shell import Shell


def main() -> None:
    """Connect to the grader, and serve its requests until it disconnects."""
    port, token = input().split()
    channel = socket.create_connection(("127.0.0.1", int(port)))
    channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    channel.sendall(token.encode())
    try:
        Shell.instance().serve(channel)
    finally:
        # Threads that a notebook started must not keep the process alive.
        os._exit(0)


if __name__ == "__main__":
    main()
