"""Work in the background. Each job is a coroutine in a Textual worker, which waits while a thread calls the host."""

import asyncio
import contextlib
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator
from enum import Enum, auto
from functools import partial

from textual.dom import DOMNode
from textual.message import Message

from dsh_tui.api import Activity, Host, Observer, Query, ask
from dsh_tui.errors import Cancelled, Failure, describe
from dsh_tui.messages import Text
from dsh_tui.ui.debug_log import debug
lazy from dsh_tui.api import Outcome, Proposal, Request

_GAUGE_STEPS = 50
_POLL_SECONDS = 0.02


class End(Enum):
    DONE = auto()
    CANCELLED = auto()
    FAILED = auto()


class JobProgressed(Message):
    pass


class JobFailed(Message):
    def __init__(self, failure: Failure) -> None:
        super().__init__()
        self.failure = failure


class Job:
    def __init__(self, host: Host, name: str, progressed: Callable[[], object] | None = None) -> None:
        self._host = host
        self.name = name
        self._progressed = progressed
        self.activity: Activity | None = None
        self.is_cancelled = False
        self.is_change = False
        self.end: End | None = None
        self.failure: Text = ""

    def cancel(self) -> None:
        """The host stops at the next safe point, and then says what it has done."""
        self.is_cancelled = True

    async def run(self, work: Work) -> None:
        try:
            await work(self)
        except Cancelled:
            self.end = End.CANCELLED
            raise
        except (Failure, OSError) as error:
            self.end = End.FAILED
            self.failure = describe(error)
            raise
        self.end = End.DONE

    def _observe(self, activity: Activity) -> None:
        if self.is_cancelled:
            raise Cancelled
        share = activity.share and round(activity.share * _GAUGE_STEPS) / _GAUGE_STEPS
        if self._progressed and (rounded := Activity(activity.doing, share)) != self.activity:
            self.activity = rounded
            self._progressed()

    async def call[Result](self, blocking: Callable[[Observer], Result]) -> Result:
        if self.is_cancelled:
            raise Cancelled
        try:
            return await asyncio.to_thread(blocking, self._observe)
        finally:
            self.activity = None

    async def ask[Result](self, query: Query[Result]) -> Result:
        return await self.call(lambda observer: ask(self._host, query, observer))

    async def follow[Result](self, query: Query[Result]) -> AsyncIterator[list[Result]]:
        """The results as they come: each time, all that have arrived."""
        arrived = asyncio.Queue[Result]()
        loop = asyncio.get_running_loop()

        def read(observer: Observer) -> None:
            for result in self._host.query(query, observer):
                loop.call_soon_threadsafe(arrived.put_nowait, result)

        def ended(task: asyncio.Task[None]) -> None:
            arrived.shutdown()
            if not task.cancelled():
                task.exception()  # or asyncio would print it, if the reader has left

        reading = asyncio.create_task(self.call(read))
        reading.add_done_callback(ended)
        with contextlib.suppress(asyncio.QueueShutDown):
            while batch := [await arrived.get()]:
                if self.is_cancelled:
                    raise Cancelled
                yield batch + [arrived.get_nowait() for _ in range(arrived.qsize())]
        await reading

    @contextlib.asynccontextmanager
    async def proposing(self, request: Request) -> AsyncGenerator[Proposal]:
        """Unless it is committed within the block, the proposal is given up."""
        self.is_change = True
        proposal = await self.call(lambda observer: self._host.prepare(request, observer))
        try:
            yield proposal
        finally:
            await asyncio.to_thread(self._host.discard, proposal.id)

    async def commit(self, proposal: Proposal, *, consented: bool) -> Outcome:
        return await self.call(lambda observer: self._host.commit(proposal.id, observer, consented=consented))


type Work = Callable[[Job], Awaitable[object]]


class Jobs:
    """Tells its owner of progress and failures by messages, and has it redraw when a job has ended."""

    def __init__(self, owner: DOMNode, host: Host, redraw: Callable[[], None]) -> None:
        self._owner = owner
        self.host = host
        self._redraw = redraw
        self.awaited: list[Job] = []  # by the user, who sees their progress and can cancel them

    def start(self, kind: str, work: Work, about: object = "") -> Job:
        """If a job of this kind is already at work on the same thing, the key was only repeated."""
        name = f"{kind} {about}"
        if earlier := next((job for job in self.awaited if job.name == name and not job.is_cancelled), None):
            return earlier
        job = Job(self.host, name, lambda: self._owner.post_message(JobProgressed()))
        self.awaited.append(job)
        self.spawn(kind, partial(self.attend, kind, work, job))
        return job

    def spawn(self, kind: str, coroutine: Callable[[], Awaitable[None]]) -> None:
        self._owner.run_worker(coroutine, name=kind)

    async def attend(self, kind: str, work: Work, job: Job) -> None:
        started = time.monotonic()
        with self.reporting():
            await job.run(work)
        if job in self.awaited:
            self.awaited.remove(job)
        debug("job %s took %.0f ms", kind, 1000 * (time.monotonic() - started))
        self._redraw()

    async def wait_for_earlier(self, job: Job) -> None:
        """For the changes that were ordered before this job."""
        while any(each.is_change for each in self.awaited[: self.awaited.index(job)]):
            await asyncio.sleep(_POLL_SECONDS)

    async def wait_for(self, kind: str, seconds: float) -> None:
        if workers := [asyncio.create_task(each.wait()) for each in self._owner.workers if each.name == kind]:
            await asyncio.wait(workers, timeout=seconds)

    @contextlib.contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            if failure.message or not isinstance(failure, Cancelled):  # a cancellation speaks if it left something
                self._owner.post_message(JobFailed(failure))
        except OSError as error:
            self._owner.post_message(JobFailed(Failure(describe(error))))


class Latest:
    """Keeps something current, unseen by the user. Requests that come during a run merge into one more run."""

    def __init__(self, jobs: Jobs, kind: str, *, rest: float = 0) -> None:
        """Between two runs it rests for `rest` seconds, unless the second is urgent."""
        self._jobs = jobs
        self._kind = kind
        self._rest = rest
        self._next: Work | None = None
        self._job: Job | None = None
        self._hurry = asyncio.Event()
        self._is_running = False

    @property
    def failure(self) -> Text:
        """Why the last run failed, if it did."""
        return self._job.failure if self._job else ""

    def request(self, work: Work, *, urgent: bool = True) -> None:
        self._next = work
        if urgent:
            self._hurry.set()
        if not self._is_running:
            self._is_running = True
            self._jobs.spawn(self._kind, self._run)

    def cancel(self) -> None:
        self._next = None
        if self._job:
            self._job.cancel()

    async def _run(self) -> None:
        while work := self._next:
            self._next = None
            self._hurry.clear()
            self._job = Job(self._jobs.host, self._kind)
            await self._jobs.attend(self._kind, work, self._job)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._hurry.wait(), self._rest)
        self._is_running = False
