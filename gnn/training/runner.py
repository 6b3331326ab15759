"""Drives tasks to their end. It alone writes their files and reports progress."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from gnn.learners.learner import Task
from gnn.learners.record import Record
from gnn.training.folders.folder import RunFolder
from gnn.training.workers import Workers

Progress = Callable[[float, float], None]
ByFold = list[list[Record]]


@dataclass
class Runner:
    workers: Workers
    folder: RunFolder | None
    checkpoint_seconds: float
    planned_tasks: int
    progress: Progress | None
    _records: dict[str, Record] = field(default_factory=dict)

    def finish(self, by_fold: Sequence[Sequence[Task]]) -> ByFold:
        """The finished record of each task; what the folder already holds is not repeated."""
        # All the folds of one grid point run together, since they share a refinement.
        tasks = [task for point in zip(*by_fold, strict=True) for task in point]
        for task in tasks:
            if self.folder and (stored := self.folder.checkpoint(task.name)):
                self._records[task.name] = stored
        waiting = deque(task for task in tasks if not self._finished(task))
        running = 0
        self._report()
        while waiting or running:
            while waiting and (not running or self.workers.has_room()):
                task = waiting.popleft()
                self.workers.start(task, self._records.get(task.name), self.checkpoint_seconds)
                running += 1
            task, record = self.workers.collect()
            running -= 1
            self._records[task.name] = record
            if self.folder:
                self.folder.save(task.name, record)
            if not record.finished:
                waiting.appendleft(task)
            self._report()
        return [[self._records[task.name] for task in fold] for fold in by_fold]

    def _finished(self, task: Task) -> bool:
        return task.name in self._records and self._records[task.name].finished

    def _report(self) -> None:
        if self.progress:
            done = sum(record.done / record.total for record in self._records.values())
            self.progress(done, self.planned_tasks)
