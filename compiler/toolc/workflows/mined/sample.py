"""Some whole episodes of each operation, kept on disk for the rules that need values."""

import heapq
import marshal
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from random import Random
from typing import IO

from toolc.facts.model import Api, Operation
from toolc.traces.calls import Episode
from toolc.traces.episodes import pack, unpack
from toolc.workflows.mined.equals import are_equal
from toolc.workflows.mined.profile.uses import Use, uses_of

MOST_EPISODES = 100
_MOST_BYTES = 16 * 2**20


class Sample:
    """Where an episode stands in the files does not decide whether it is kept."""

    def __init__(self, api: Api, file: IO[bytes]) -> None:
        self._api, self._file, self._dice = api, file, Random(0)
        self._kept: dict[Operation, list[tuple[float, int, int]]] = defaultdict(list)
        """A heap of the highest lots, each with its episode's start and size."""

    def add(self, episode: Episode) -> None:
        # Calls of an earlier build's tools must not crowd out the evidence for them.
        lot = self._dice.random() + any(call.role is None for call in episode)
        heaps = (self._kept[op] for op in {call.operation for call in episode})
        wanting = [it for it in heaps if len(it) < MOST_EPISODES or lot > it[0][0]]
        if wanting:
            start = self._file.seek(0, os.SEEK_END)
            size = self._file.write(marshal.dumps([pack(call) for call in episode]))
        for heap in wanting:
            put = heapq.heappush if len(heap) < MOST_EPISODES else heapq.heappushpop
            put(heap, (lot, start, size))

    def of_equals(self, operation: Operation) -> Iterator[list[Use]]:
        return self.of(op for op in self._kept if are_equal(op, operation))

    def of(self, operations: Iterable[Operation]) -> Iterator[list[Use]]:
        """Episodes that hold any of them."""
        entries = {entry for op in operations for entry in self._kept[op]}
        read = 0
        for _, start, size in heapq.nlargest(MOST_EPISODES, entries):
            if read > _MOST_BYTES:
                return
            read += size
            self._file.seek(start)
            calls = marshal.loads(self._file.read(size))
            yield uses_of(tuple(unpack(call, self._api) for call in calls))
