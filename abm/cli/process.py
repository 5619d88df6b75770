"""The entry point: fast start-up and exit, and Ctrl-C at any time, also during imports."""

import gc
import os
import signal
import socket
import sys
import time
from threading import Thread

from abm.cli import EXIT_INTERRUPTED
lazy from abm.cli.main import app

CLEANUP_TIMEOUT_SECONDS = 1.4
# Imports make a million objects that live to the end. Python's default of 700 has them searched again and again.
GC_THRESHOLD = 50_000


def main() -> None:
    gc.set_threshold(GC_THRESHOLD)
    try:
        _start_interrupt_watchdog()
        app(prog_name="abm")
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
    finally:
        gc.freeze()


def _start_interrupt_watchdog() -> None:
    """Python raises KeyboardInterrupt only once native code returns, which for a huge network takes many seconds.

    Exiting without cleanup is safe, because a study survives being killed.
    """
    listener, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach(), warn_on_full_buffer=False)

    def wait_for_interrupt() -> None:
        while listener.recv(1)[0] != signal.SIGINT:
            pass
        time.sleep(CLEANUP_TIMEOUT_SECONDS)
        show_cursor = b"\x1b[?25h\n" if os.isatty(2) else b""
        os.write(2, show_cursor + b"Stopped at once. A study goes on from its saved work with --resume.\n")
        os._exit(EXIT_INTERRUPTED)

    Thread(target=wait_for_interrupt, daemon=True).start()
