"""library.py ROUNDS: real code at work. The standard library documents and rewrites itself."""
import ast
import difflib
import importlib
import inspect
import pydoc
import sys

for _ in range(int(sys.argv[1])):
    for name in ("argparse", "asyncio.base_events", "configparser", "logging", "tarfile"):
        module = importlib.import_module(name)
        source = inspect.getsource(module)
        rewritten = ast.unparse(ast.parse(source))
        list(difflib.unified_diff(source.splitlines(), rewritten.splitlines()))
        pydoc.render_doc(module)
