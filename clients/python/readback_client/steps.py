"""Each operation is written once, as a generator of steps. One runner takes them blocking, and one awaiting."""

import asyncio
import inspect
import time
from collections.abc import Callable, Coroutine, Generator
from dataclasses import dataclass
from functools import wraps
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

import httpx2

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Sleep:
    seconds: float


Step = httpx2.Request | Sleep | Callable[[], Any]
Steps = Generator[Step, Any, T]
"""Is sent each step's result, or thrown its exception, and returns a T."""


class Blocking:
    _http: httpx2.Client

    def _run(self, steps: Steps[T]) -> T:
        resume: Callable[[Any], Step] = steps.send
        value: Any = None
        while True:
            try:
                step = resume(value)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]
            try:
                resume, value = steps.send, self._take(step)
            except Exception as error:
                resume, value = steps.throw, error

    def _take(self, step: Step) -> Any:
        if isinstance(step, httpx2.Request):
            return self._http.send(step)
        return time.sleep(step.seconds) if isinstance(step, Sleep) else step()


class Awaiting:
    _http: httpx2.AsyncClient

    async def _run(self, steps: Steps[T]) -> T:
        resume: Callable[[Any], Step] = steps.send
        value: Any = None
        while True:
            try:
                step = resume(value)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]
            try:
                resume, value = steps.send, await self._take(step)
            except Exception as error:
                resume, value = steps.throw, error

    async def _take(self, step: Step) -> Any:
        if isinstance(step, httpx2.Request):
            return await self._http.send(step)
        if isinstance(step, Sleep):
            return await asyncio.sleep(step.seconds)
        result = step() if inspect.iscoroutinefunction(step) else await asyncio.to_thread(step)
        return await result if inspect.isawaitable(result) else result


class operation(Generic[P, T]):
    """Makes a generator of steps a plain method of a Blocking class, and a coroutine method of an Awaiting one."""

    def __init__(self, steps: Callable[Concatenate[Any, P], Steps[T]]) -> None:
        self.steps = steps

        @wraps(steps)
        def blocking(owner: Blocking, /, *args: P.args, **kwargs: P.kwargs) -> T:
            return owner._run(steps(owner, *args, **kwargs))

        @wraps(steps)
        async def awaiting(owner: Awaiting, /, *args: P.args, **kwargs: P.kwargs) -> T:
            return await owner._run(steps(owner, *args, **kwargs))

        self._blocking, self._awaiting = blocking, awaiting

    @overload
    def __get__(self, instance: None, owner: type) -> "operation[P, T]": ...
    @overload
    def __get__(self, instance: Blocking, owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, instance: Awaiting, owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            return self
        return MethodType(self._awaiting if isinstance(instance, Awaiting) else self._blocking, instance)
