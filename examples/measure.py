"""Which way to sort costs less? Name a sensor such as sim:tx2 to try it with no hardware."""

import heapq
import random
import sys

import joulekit

numbers = [random.random() for _ in range(500_000)]

with joulekit.measure(sys.argv[1:]) as run:
    with joulekit.region("sorted", work={"number": len(numbers)}):
        sorted(numbers)
    with joulekit.region("heap", work={"number": len(numbers)}):
        heapq.heapify(numbers)
        while numbers:
            heapq.heappop(numbers)

print(run.result)
