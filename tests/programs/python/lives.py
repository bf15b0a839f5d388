"""A thread, workers of each kind, and an exit from a nested call."""
import multiprocessing
import sys
import threading

import tracefold


@tracefold.region("squaring")
def square(number):
    return number * number


def in_thread():
    for number in range(5):
        square(number)


def leave():
    sys.exit(3)


def main():
    for method in ("fork", "spawn"):
        worker = multiprocessing.get_context(method).Process(target=in_thread)
        worker.start()
        worker.join()
        assert worker.exitcode == 0
    thread = threading.Thread(target=in_thread)
    thread.start()
    thread.join()
    leave()


if __name__ == "__main__":
    main()
