"""Short pieces of work that each stress one way in which frames come and go."""
import argparse
import ast
import asyncio
import gc
import inspect
import itertools
import zlib

SERIALS = itertools.count()
SOURCE = inspect.getsource(argparse.HelpFormatter)
TREE = ast.parse(SOURCE)


class Point:
    def __init__(self, x):
        self.x = x

    def __lt__(self, other):
        return self.x < other.x

    def __del__(self):
        self.x = sum(range(5))


def calls():
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    def descend(depth):
        return descend(depth - 1) if depth else fibonacci(15)

    descend(60)


def callbacks():
    sorted((Point(i * 7919 % 1000) for i in range(300)), key=lambda point: point)


def generators():
    def inner():
        for i in range(500):
            yield i * i

    def outer():
        yield from inner()

    sum(value for value in outer())
    for _ in outer():
        pass


def coroutines():
    async def step():
        await asyncio.sleep(0)
        return sum(i for i in range(50))

    async def task():
        for _ in range(5):
            await step()

    async def main():
        await asyncio.gather(*(task() for _ in range(5)))

    asyncio.run(main())


def exceptions():
    def fail(depth):
        if depth:
            fail(depth - 1)
        raise ValueError(depth)

    for _ in range(200):
        try:
            fail(4)
        except ValueError:
            pass


def short_lived_code():
    """Each function is likely to get the address of the last, and so are its strings."""
    for _ in range(5):
        serial = next(SERIALS) % 9000 + 1000
        name = f"made_{serial}_" + "aé名𠀀"[serial % 4]
        text = "\n" * (serial % 300) + f"def {name}():\n for i in range(9000):\n  i += 1\n{name}()"
        space = {}
        exec(compile(text, f"file_{serial}.py", "exec"), space)
        space.clear()


def library():
    ast.unparse(TREE.body[0].body[next(SERIALS) % 20])
    zlib.compress(SOURCE.encode())


def garbage():
    rings = [[Point(i)] for i in range(500)]
    for ring in rings:
        ring.append(ring)
    del rings, ring
    gc.collect(0)


SCENES = [calls, callbacks, generators, coroutines, exceptions, short_lived_code, library, garbage]
