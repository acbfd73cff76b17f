"""Failing the Nth write to a disk or to S3, below the store's own code."""

import errno
import itertools
import os
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest

from skynet_pipeline.store import files

_SYSTEM_CALLS = ("fsync", "link", "mkdir", "rename", "replace", "rmdir", "unlink")
_S3_WRITES = ("put_object", "copy_object", "delete_object", "delete_objects")


@dataclass
class Fault:
    """`refused` fails one write, `unconfirmed` makes it and then reports a failure, and `lasting`
    fails every write from there on, so that nothing can be tidied up.
    """

    at: int
    kind: str
    struck: bool = False
    _count: itertools.count = field(default_factory=itertools.count)

    @contextmanager
    def write(self, in_part=lambda: None):
        number = next(self._count)
        if number == self.at or (number > self.at and self.kind == "lasting"):
            self.struck = True
            if self.kind == "unconfirmed":
                yield
            elif number == self.at:
                in_part()
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        yield


@contextmanager
def around_writes(store, guard):
    """Makes each write within `guard(in_part)`. Calling `in_part` leaves the write half done."""

    def guarded(call):
        def wrapper(*args, **options):
            with guard(lambda: None):
                return call(*args, **options)

        return wrapper

    def write(path, data, durable=True, whole=files.write):
        with guard(lambda: whole(path, data[: len(data) // 2], False)):
            whole(path, data, durable)

    with pytest.MonkeyPatch.context() as patch:
        if files.on_disk(store):
            patch.setattr(files, "write", write)
            for name in _SYSTEM_CALLS:
                patch.setattr(os, name, guarded(getattr(os, name)))
        else:
            request = type(store.fs)._call_s3

            async def call_s3(self, method, *args, **options):
                if method not in _S3_WRITES:
                    return await request(self, method, *args, **options)
                with guard(lambda: None):
                    return await request(self, method, *args, **options)

            patch.setattr(type(store.fs), "_call_s3", call_s3)
        yield


def each_write(kind):
    """A fault for the first write, the second, and so on, until one finds no write to strike."""
    for at in itertools.count():
        yield (fault := Fault(at, kind))
        if not fault.struck:
            return
